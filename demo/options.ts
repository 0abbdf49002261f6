import type { UsagePluginOptions } from "../src/modules/usage/options"

/** What the demo shop has under `plugins` in its medusa-config.ts. Amounts are in cents. */
export const OPTIONS = {
  flushIntervalMs: 1_000,
  orders: { collect: { providerId: "pp_demo_card" } },
  meters: {
    api_requests: { unit: "requests" },
    tokens: { unit: "tokens" },
    sms: { unit: "messages" },
    storage: { aggregation: "max", unit: "GB" },
    active_users: { aggregation: "unique", property: "user", unit: "users" },
    calls: { unit: "calls" },
    call_spend: { unit: "cents" },
  },
  plans: {
    free: { currency: "usd", quotas: [{ meter: "calls", limit: 5 }] },
    starter: {
      currency: "eur",
      minimumAmount: 2_900,
      rates: [
        { meter: "api_requests", unitAmount: 40, perUnits: 1_000, includedUnits: 10_000 },
        { meter: "tokens", unitAmount: 300, perUnits: 1_000_000 },
        { meter: "sms", unitAmount: 6 },
        { meter: "storage", unitAmount: 12 },
      ],
      quotas: [{ meter: "api_requests", limit: 100_000, mode: "soft" }],
    },
    growth: {
      currency: "usd",
      baseAmount: 9_900,
      rates: [
        {
          meter: "api_requests",
          model: "graduated",
          perUnits: 1_000,
          includedUnits: 50_000,
          tiers: [
            { upTo: 100_000, unitAmount: 35 },
            { upTo: null, unitAmount: 20 },
          ],
        },
        { meter: "tokens", where: { model: "large" }, unitAmount: 1_200, perUnits: 1_000_000 },
        { meter: "tokens", unitAmount: 150, perUnits: 1_000_000 },
        { meter: "sms", model: "package", packageSize: 100, packageAmount: 450 },
        { meter: "storage", unitAmount: 9, includedUnits: 100 },
        { meter: "active_users", unitAmount: 400, includedUnits: 5 },
      ],
      quotas: [
        { meter: "api_requests", limit: 500_000 },
        { meter: "tokens", limit: 40_000_000, mode: "soft" },
        { meter: "sms", limit: 80, per: "day", mode: "soft" },
      ],
    },
  },
} satisfies UsagePluginOptions
