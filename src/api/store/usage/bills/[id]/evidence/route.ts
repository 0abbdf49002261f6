import { z } from "zod"
import { storeQuerySchema } from "../../../../../../contracts/storefront"
import { UsageError } from "../../../../../../core/errors"
import { parse } from "../../../../../../core/input"
import { route } from "../../../../../../http/route"
import { customerSubject } from "../../../../../../http/storefront"

/** One download at a time for each subject, so that no customer takes the connections that others' reads need. */
const downloading = new Set<string>()

export const GET = route({
  name: "exportCustomerEvidence",
  summary: "Download the evidence of one of the signed-in customer's own bills",
  query: storeQuerySchema,
  streams: "application/x-ndjson",
  answer: z.custom<AsyncIterable<string>>(),
  async handle(context) {
    const { usage, query, req, res } = context
    const subject = await customerSubject(context)
    parse(storeQuerySchema, query)
    const result = await usage.getResult(req.params.id)
    // The same answer as for an id that does not exist, so that nobody learns of another's bills.
    if (result.subject !== subject) throw new UsageError("not_found", `No result has the id ${result.id}.`)
    if (downloading.has(subject) || res.closed)
      throw new UsageError(
        "unavailable",
        "Another of your downloads is still running. Try again when it has ended.",
      )
    downloading.add(subject)
    res.once("close", () => downloading.delete(subject))
    const pieces = await usage.exportEvidence(result.periodId)
    res.attachment(`${result.periodId}.ndjson`)
    return pieces
  },
})
