import { z } from "zod"
import { ownSpendLimitSchema } from "../../../../contracts/storefront"
import { UsageError } from "../../../../core/errors"
import { parse } from "../../../../core/input"
import { instant } from "../../../../core/output"
import { route } from "../../../../http/route"
import { customerSubject } from "../../../../http/storefront"
import { setUsageLimitsWorkflow } from "../../../../workflows"

export const POST = route({
  name: "setCustomerSpendLimit",
  summary: "Set or remove the signed-in customer's own spend limit",
  body: ownSpendLimitSchema,
  answer: z.object({ spendLimit: z.int().nullable(), appliesFrom: instant }),
  async handle(context) {
    const subject = await customerSubject(context)
    if (!context.usage.options.storefront!.spendLimit)
      throw new UsageError("not_found", "The option storefront.spendLimit of medusa-usage is not set.")
    const { spendLimit } = parse(ownSpendLimitSchema, context.body)
    const { appliesFrom } = await context.run(setUsageLimitsWorkflow, {
      subject,
      customerSpendLimit: spendLimit,
    })
    return { spendLimit, appliesFrom }
  },
})
