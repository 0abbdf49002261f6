import { z } from "zod"
import * as input from "../core/input"
import { nextCursor } from "../core/output"
import { PeriodResult } from "../core/rating/result"
import { UsageOrder } from "./orders"
import { pageFields } from "./paging"

// Medusa takes a locale on any request under /store.
const locale = z.string().optional()

export const storeQuerySchema = input.inputObject({ locale })

export const customerBillsSchema = input.inputObject({
  locale,
  limit: z.int().min(1).max(100).default(20),
  cursor: pageFields.cursor,
})

export const CustomerBill = PeriodResult.pick({
  id: true,
  periodId: true,
  revision: true,
  from: true,
  to: true,
  currency: true,
  lines: true,
  total: true,
  closedAt: true,
  digest: true,
}).extend({
  order: UsageOrder.pick({ id: true, status: true, paidAt: true }).optional(),
  evidence: z.string().describe("The path of the file that proves it."),
})
export type CustomerBill = z.infer<typeof CustomerBill>

export const CustomerBillPage = z.object({ bills: z.array(CustomerBill), nextCursor })
export type CustomerBillPage = z.infer<typeof CustomerBillPage>

export const ownSpendLimitSchema = input.inputObject({ spendLimit: z.int().nonnegative().nullable() })
