import type { ModuleJoinerConfig } from "@medusajs/framework/types"
import { defineJoinerConfig } from "@medusajs/framework/utils"
import { USAGE_MODULE } from "../options"
import { MODELS } from "."

// These two are no data models, because Medusa would generate methods that update and delete them.
const READ_ONLY_TYPES = `
  type UsageBill {
    id: ID!
    subject: String!
    period_id: String!
    revision: Int!
    starts_at: DateTime!
    ends_at: DateTime!
    closed_at: DateTime!
    currency_code: String!
    total: Float!
    lines: JSON!
    digest: String!
    order_id: String
    order_status: String
  }

  type UsageSubscription {
    id: ID!
    subject: String!
    plan: String!
    interval: String!
    time_zone: String!
    anchor: DateTime!
    pending_plan: String
    trial_ends_at: DateTime
    ends_at: DateTime
  }
`

/** What Medusa's Query knows of the module. It reads an entity through the service's `list` method of that name. */
export function joinerConfig(): ModuleJoinerConfig {
  const models = Object.values(MODELS)
  return defineJoinerConfig(USAGE_MODULE, {
    models,
    schema: defineJoinerConfig(USAGE_MODULE, { models }).schema + READ_ONLY_TYPES,
    alias: [
      { name: ["usage_bill", "usage_bills"], entity: "UsageBill" },
      { name: ["usage_subscription", "usage_subscriptions"], entity: "UsageSubscription" },
    ],
    linkableKeys: { usage_bill_id: "UsageBill", usage_subscription_id: "UsageSubscription" },
  })
}

type Linkable = { serviceName: string; entity: string; field: string; linkable: string; primaryKey: string }

/** For `defineLink`: bills or subscriptions, matched by one of their fields. */
export const usageLinkable = {
  bills: (primaryKey: "id" | "subject" | "order_id"): Linkable => ({
    serviceName: USAGE_MODULE,
    entity: "UsageBill",
    field: "usage_bill",
    linkable: "usage_bill_id",
    primaryKey,
  }),
  subscription: (): Linkable => ({
    serviceName: USAGE_MODULE,
    entity: "UsageSubscription",
    field: "usage_subscription",
    linkable: "usage_subscription_id",
    primaryKey: "subject",
  }),
}
