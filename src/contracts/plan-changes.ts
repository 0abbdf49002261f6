import { z } from "zod"
import * as input from "../core/input"
import { instant } from "../core/output"
import { PreviewLine } from "../core/rating/rating"
import { PeriodResult } from "../core/rating/result"
import { changeFields, planFields } from "./periods"

/** With a plan it is the input of `subscribe`, and without one that of `cancelSubscription`. */
export const previewChangeSchema = input.inputObject({
  ...changeFields,
  ...planFields,
  plan: planFields.plan.optional(),
})
export type PreviewChangeInput = z.input<typeof previewChangeSchema>

export const PreviewedBill = PeriodResult.pick({
  from: true,
  to: true,
  currency: true,
  total: true,
}).extend({
  lines: z.array(PreviewLine),
  kind: z.enum(["close", "advance"]).describe("The close of a period that has ended, or a base in advance."),
})
export type PreviewedBill = z.infer<typeof PreviewedBill>

export const ChangePreview = z.object({
  effectiveAt: instant,
  billedAtOnce: z.array(PreviewedBill).describe("The bills that the change causes, with the usage so far."),
  nextBase: z
    .object({ amount: z.int(), currency: z.string(), from: instant, to: instant, billedAt: instant })
    .nullable()
    .describe("The first base of the plan that is not billed at once, or null after a cancellation."),
})
export type ChangePreview = z.infer<typeof ChangePreview>
