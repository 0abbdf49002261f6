import { CustomerBillPage, customerBillsSchema } from "../../../../contracts/storefront"
import { parse } from "../../../../core/input"
import { isBlank } from "../../../../core/rating/rating"
import { route } from "../../../../http/route"
import { customerSubject } from "../../../../http/storefront"

export const GET = route({
  name: "listCustomerBills",
  summary: "List the signed-in customer's own bills, newest first",
  query: customerBillsSchema,
  answer: CustomerBillPage,
  async handle(context) {
    const subject = await customerSubject(context)
    const { limit, cursor } = parse(customerBillsSchema, context.query)
    const { results, nextCursor } = await context.usage.listResults({
      subject,
      newestFirst: true,
      limit,
      cursor,
    })
    // The schema leaves out what is the shop's own business, such as its invoice marks.
    return CustomerBillPage.parse({
      bills: results.map((result) => ({
        ...result,
        lines: result.lines.filter((line) => !isBlank(line)),
        evidence: `/store/usage/bills/${result.id}/evidence`,
      })),
      nextCursor,
    })
  },
})
