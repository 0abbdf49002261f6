import * as input from "../../../../../../core/input"
import { InvoiceMark } from "../../../../../../contracts/periods"
import { adminRoute } from "../../../../../../http/route"
import { markUsageInvoicedWorkflow } from "../../../../../../workflows"

export const AUTHENTICATE = false

const bodySchema = input.inputObject({ invoiceId: input.name.nullish() })

export const POST = adminRoute({
  name: "markInvoiced",
  summary: "Mark a result as invoiced",
  permission: "update",
  body: bodySchema,
  answer: InvoiceMark,
  handle: ({ run, body, req }) =>
    run(markUsageInvoicedWorkflow, { ...input.parse(bodySchema, body), resultId: req.params.id }),
})
