import { model } from "@medusajs/framework/utils"

export const UsageProducerKey = model.define("usage_producer_key", {
  id: model.id({ prefix: "upk" }).primaryKey(),
  title: model.text(),
  token_hash: model.text().unique(),
  redacted: model.text(),
  can: model.array(),
  meters: model.array().nullable(),
  revoked_at: model.dateTime().nullable(),
})
