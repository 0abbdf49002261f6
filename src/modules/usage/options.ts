import { resolve } from "node:path"
import type { MedusaContainer } from "@medusajs/framework/types"
import { z } from "zod"
import { messageOf, UsageError } from "../../core/errors"
import { AGGREGATIONS } from "../../core/events/selection"
import * as input from "../../core/input"
import { guardedMeters, quotaMeters, termsProblems } from "../../core/rating/term-rules"
import { CYCLE_KEYS, givenTermsSchema, meterDecimals } from "../../core/rating/terms"
import { HOUR_MS } from "../../core/time"

export const USAGE_MODULE = "usage"
export const POSTGRES_SINK = "postgres"

const positive = z.int().positive()

/** A name used as a key is not trimmed for the host, so one that would be is refused. */
const nameKey = z.string().refine((key) => input.name.safeParse(key).data === key)

const meterSchema = z
  .strictObject({
    aggregation: z.enum(AGGREGATIONS).default("sum"),
    property: input.propertyName.optional(),
    carry: z.boolean().optional(),
    quantity: z
      .union(
        [input.propertyName, z.literal(1)],
        "must name a field of a CloudEvent's data, or be 1 to count events",
      )
      .optional(),
    unit: input.name.optional(),
    decimals: meterDecimals.optional(),
    dimensions: z.array(input.propertyName).max(8).optional(),
    sink: input.name.optional(),
  })
  .refine((meter) => (meter.aggregation === "unique") === (meter.property !== undefined), {
    path: ["property"],
    error: 'is needed by the aggregation "unique", and by no other',
  })
  .refine((meter) => meter.aggregation !== "unique" || !meter.decimals, {
    path: ["decimals"],
    error: "must be 0 for a count of distinct values",
  })
  .refine(({ aggregation, carry }) => !carry || !["sum", "unique"].includes(aggregation), {
    path: ["carry"],
    error: 'is for the aggregations "max" and "latest"',
  })
  .refine(({ aggregation, carry }) => aggregation !== "time_weighted" || carry !== false, {
    path: ["carry"],
    error: "cannot be false, since a time-weighted meter always carries",
  })
  .transform(({ carry, ...meter }) => ({
    ...meter,
    ...((carry || meter.aggregation === "time_weighted") && { carry: true as const }),
  }))

const billingSchema = givenTermsSchema.extend({ closeDelayMs: z.int().nonnegative().optional() })

/** Names the subject whose usage a signed-in customer may see, or null for none. */
export type SubjectOfCustomer = (
  customerId: string,
  container: MedusaContainer,
) => string | null | Promise<string | null>

/** Names the customer who pays for a subject, or null for none. */
export type CustomerOfSubject = (
  subject: string,
  container: MedusaContainer,
) => string | null | Promise<string | null>

export const PROVIDER_TIMEOUT_MS = 60_000

const ordersSchema = z.strictObject({
  customer: z
    .custom<CustomerOfSubject>((value) => typeof value === "function", "must be a function")
    .optional(),
  minimumAmount: positive.default(50),
  collect: z
    .strictObject({
      providerId: z
        .string()
        .startsWith("pp_", 'must be a payment provider\'s whole id, such as "pp_stripe_stripe"'),
      retryDays: z.array(z.number().positive().max(365)).max(20).default([1, 3, 7]),
      // A charge takes up to four calls, which together must end within the worker's lease.
      timeoutMs: positive.max(PROVIDER_TIMEOUT_MS).default(PROVIDER_TIMEOUT_MS),
    })
    .optional(),
})

const optionsSchema = z
  .strictObject({
    flushMode: z.enum(["buffered", "immediate"]).optional(),
    batchSize: positive.default(500),
    flushIntervalMs: positive.max(HOUR_MS).default(5_000),
    maxBufferedEvents: positive.optional(),
    maxEventsPerCall: positive.default(10_000),
    journalDir: z.string().min(1).optional(),
    meters: z.record(nameKey, meterSchema).default({}),
    billing: billingSchema.default({}),
    plans: z.record(nameKey, givenTermsSchema).default({}),
    providers: z
      .array(
        z.strictObject({
          resolve: z.string(),
          id: input.name,
          options: z.record(z.string(), z.unknown()).optional(),
        }),
      )
      .default([]),
    sink: input.name.default(POSTGRES_SINK),
    storefront: z
      .strictObject({
        subject: z.custom<SubjectOfCustomer>((value) => typeof value === "function", "must be a function"),
        spendLimit: z.boolean().default(false),
      })
      .optional(),
    orders: ordersSchema.optional(),
    // Medusa adds its connection settings here.
    database: z.unknown().optional(),
  })
  .superRefine((options, context) => {
    const refuse = (path: (string | number)[], message: string): void =>
      context.addIssue({ code: "custom", path, message })
    const sinks = [POSTGRES_SINK, ...options.providers.map(({ id }) => id)]
    options.providers.forEach(({ id }, index) => {
      if (sinks.indexOf(id) <= index) refuse(["providers", index, "id"], `"${id}" is taken`)
    })
    const unknownSink = `must be one of: ${sinks.join(", ")}`
    if (!sinks.includes(options.sink)) refuse(["sink"], unknownSink)
    for (const [meter, { sink }] of Object.entries(options.meters)) {
      if (sink && !sinks.includes(sink)) refuse(["meters", meter, "sink"], unknownSink)
    }
    const allTerms = [
      { path: ["billing"], terms: options.billing },
      ...Object.entries(options.plans).map(([plan, terms]) => ({ path: ["plans", plan], terms })),
    ]
    for (const { path, terms } of allTerms) {
      for (const problem of termsProblems(terms, (meter) => meterOptions(options, meter).aggregation))
        refuse([...path, ...problem.path], problem.message)
      for (const { path: at, meter } of quotaMeters(terms)) {
        const problem = whyNoQuota(options, meter)
        if (problem) refuse([...path, ...at], problem)
      }
      for (const { path: at, meter } of guardedMeters(terms)) {
        const problem = whyNoBalance(options, meter)
        if (problem) refuse([...path, ...at], problem)
      }
    }
    for (const key of CYCLE_KEYS)
      if (options.billing[key])
        refuse(["billing", key], "belongs on a plan: a period opened by hand has no cycle")
  })

export type MeterSettings = { meters: Record<string, z.output<typeof meterSchema>>; sink: string }

export type MeterOptions = z.output<typeof meterSchema> & { sink: string }

export function meterOptions(options: MeterSettings, meter: string): MeterOptions {
  const declared = Object.hasOwn(options.meters, meter) ? options.meters[meter] : undefined
  return { aggregation: "sum", ...declared, sink: declared?.sink ?? options.sink }
}

/** Pass `storedIn` where it is known, since after a move the options are out of date. */
function whyNotInPostgres(
  what: string,
  options: MeterSettings,
  meter: string,
  storedIn?: string,
): string | null {
  const sink = storedIn && storedIn !== POSTGRES_SINK ? storedIn : meterOptions(options, meter).sink
  return sink === POSTGRES_SINK ? null : `${what} need the Postgres sink, and "${meter}" lives in "${sink}"`
}

export function whyNoQuota(options: MeterSettings, meter: string, storedIn?: string): string | null {
  const { aggregation } = meterOptions(options, meter)
  if (aggregation !== "sum") return `quotas are for sums, and "${meter}" is a ${aggregation}`
  return whyNotInPostgres("quotas", options, meter, storedIn)
}

/** Only a sum costs anything that a balance or a spend limit follows, so any other meter may live anywhere. */
export function whyNoBalance(options: MeterSettings, meter: string, storedIn?: string): string | null {
  if (meterOptions(options, meter).aggregation !== "sum") return null
  return whyNotInPostgres("prepaid plans and spend limits", options, meter, storedIn)
}

export type UsagePluginOptions = Omit<z.input<typeof optionsSchema>, "database">
export type UsageOptions = Omit<z.output<typeof optionsSchema>, "database"> & {
  maxBufferedEvents: number
  /** For the buffer of the sinks outside Postgres. */
  maxBufferedExternal: number
  journalDir: string
  closeDelayMs: number
}

/** `medusa develop` does not watch dot folders, and a build wipes `.medusa/server`, where production runs. */
function defaultJournalDir(): string {
  return resolve(process.cwd().replace(/[\\/]\.medusa[\\/]server$/, ""), ".medusa-usage", "journal")
}

export function parseOptions(given: unknown): UsageOptions {
  try {
    const options = input.parse(optionsSchema, given ?? {}, "options")
    delete options.database
    return {
      ...options,
      maxBufferedEvents: options.maxBufferedEvents ?? 10_000,
      // ClickHouse takes twice the events a second in batches this large.
      maxBufferedExternal: options.maxBufferedEvents ?? 100_000,
      journalDir: options.journalDir ? resolve(options.journalDir) : defaultJournalDir(),
      closeDelayMs: options.billing.closeDelayMs ?? 2 * options.flushIntervalMs,
    }
  } catch (error) {
    throw new UsageError("invalid_data", `medusa-usage: ${messageOf(error)}`)
  }
}
