import { expect, test, vi } from "vitest"
import { parseOptions } from "./options"

const rate = { meter: "api", unitAmount: 1 }
const billing = (fields) => ({ billing: { currency: "usd", ...fields } })

test("an empty object is a complete set-up, and Medusa's connection settings are not kept", () => {
  const options = parseOptions({ database: { clientUrl: "postgres://user:secret@db" } })
  expect(options).toMatchObject({
    batchSize: 500,
    flushIntervalMs: 5_000,
    maxBufferedEvents: 10_000,
    maxEventsPerCall: 10_000,
    closeDelayMs: 10_000,
    sink: "postgres",
  })
  expect(JSON.stringify(options)).not.toContain("secret")
})

test("the journal stays outside the folder that a build wipes", () => {
  const cwd = vi.spyOn(process, "cwd").mockReturnValue("/shop/.medusa/server")
  expect(parseOptions({}).journalDir).toBe("/shop/.medusa-usage/journal")
  cwd.mockRestore()
})

test.each([
  [{ batch_size: 1 }, "options.batch_size: is not a known field"],
  [{ meters: { gb: { decimals: 1.5 } } }, "options.meters.gb.decimals"],
  [
    { meters: { users: { aggregation: "unique", property: "id", decimals: 2 } } },
    "users.decimals: must be 0",
  ],
  [{ flushMode: "fast" }, "options.flushMode"],
  [{ flushIntervalMs: "5000" }, "options.flushIntervalMs"],
  [
    billing({ rates: [{ meter: "api", unit_amount: 1 }] }),
    "options.billing.rates[0].unit_amount: is not a known field",
  ],
  [
    billing({ rates: [{ ...rate, unitAmount: 0.5 }] }),
    "options.billing.rates[0].unitAmount: must be a whole number of minor units",
  ],
  [
    billing({ rates: [rate, { ...rate, where: { model: "large" } }] }),
    "options.billing.rates[1]: can never apply",
  ],
  [{ billing: { rates: [rate] } }, "options.billing.currency: is required"],
  [{ plans: { pro: { baseAmount: 1 } } }, "options.plans.pro.currency: is required"],
  [
    { plans: { pro: { currency: "usd", quotas: [{ meter: "api", limit: 1, mod: "soft" }] } } },
    "options.plans.pro.quotas[0].mod",
  ],
  [{ meters: { seats: { aggregation: "unique" } } }, "options.meters.seats.property"],
  [{ meters: { " api": {} } }, 'options.meters[" api"]'],
  [{ meters: { api: { sink: "other" } } }, "options.meters.api.sink: must be one of: postgres"],
  [
    { meters: { api: { aggregation: "max" } }, ...billing({ quotas: [{ meter: "api", limit: 1 }] }) },
    "quotas are for sums",
  ],
  [
    {
      providers: [{ resolve: "x", id: "other" }],
      sink: "other",
      ...billing({ quotas: [{ meter: "api", limit: 1 }] }),
    },
    "quotas need the Postgres sink",
  ],
])("%j is refused by name", (options, message) => {
  expect(() => parseOptions(options)).toThrow(message)
})

it.each([
  [{ billing: { baseTiming: "advance" } }, "options.billing.baseTiming: belongs on a plan"],
  [{ plans: { pro: { usageInterval: "month" } } }, 'options.plans.pro.usageInterval: needs interval: "year"'],
  [
    {
      meters: { seats: { aggregation: "max" } },
      plans: { pro: { trial: { days: 1, quotas: [{ meter: "seats", limit: 1 }] } } },
    },
    "options.plans.pro.trial.quotas[0].meter: quotas are for sums",
  ],
])("refuses terms that cannot work together: %j", (options, message) => {
  expect(() => parseOptions(options)).toThrow(message)
})
