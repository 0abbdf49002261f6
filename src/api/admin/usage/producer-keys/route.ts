import * as Producers from "../../../../contracts/producers"
import { adminRoute } from "../../../../http/route"
import { createProducerKeyWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listProducerKeys",
  summary: "List producer keys, newest first",
  permission: "read",
  query: Producers.listProducerKeysSchema,
  answer: Producers.ProducerKeyPage,
  handle: ({ usage, query }) => usage.listProducerKeys(query),
})

export const POST = adminRoute({
  name: "createProducerKey",
  summary: "Create a key that can only meter, and show its token once",
  permission: "update",
  body: Producers.createProducerKeySchema,
  answer: Producers.NewProducerKey,
  handle: ({ run, body }) => run(createProducerKeyWorkflow, body),
})
