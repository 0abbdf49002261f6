import { UsageSettings } from "../../../../../contracts/overview"
import { adminRoute } from "../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "getSettings",
  summary: "Name the configured plans and meters",
  permission: "read",
  answer: UsageSettings,
  handle: async ({ usage, usage: { options } }) => ({
    plans: (await usage.listPlans()).plans.flatMap(({ name, archived }) => (archived ? [] : name)),
    hasDefaultTerms: options.billing.currency !== undefined,
    meters: Object.entries(options.meters).map(([meter, { aggregation, unit, decimals = 0 }]) => ({
      meter,
      aggregation,
      unit: unit ?? null,
      decimals,
    })),
  }),
})
