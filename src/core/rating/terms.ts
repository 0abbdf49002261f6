import { z } from "zod"
import { BILLING_INTERVALS } from "../calendar"
import * as input from "../input"
import { isPlainObject } from "../json"
import { Aggregation, matches, SUM } from "../events/selection"

export const TIME_UNITS = ["cycle", "day", "hour"] as const
export const QUOTA_WINDOWS = ["period", "hour", "day", "month"] as const
export type QuotaPer = (typeof QUOTA_WINDOWS)[number]

const NOT_NEGATIVE = "must not be negative"

const money = z
  .int("must be a whole number of minor units, such as cents: for a fraction of one, use perUnits")
  .nonnegative(NOT_NEGATIVE)
const count = z.int("must be a whole number").nonnegative(NOT_NEGATIVE)
const perUnits = z.int().positive().default(1)

const tiers = z
  .array(
    z.strictObject({ upTo: z.int().positive().nullable(), unitAmount: money, flatAmount: money.default(0) }),
  )
  .min(1)
  .refine(
    (list) =>
      list.every(({ upTo }, index) =>
        index === list.length - 1 ? upTo === null : upTo !== null && upTo > (list[index - 1]?.upTo ?? 0),
      ),
    "upTo must rise from tier to tier, and be null in the last one only",
  )

const anyRate = {
  meter: input.name,
  where: input.propertyFilter.optional(),
  includedUnits: count.optional(),
  minimumAmount: money.optional(),
  maximumAmount: money.optional(),
  perTime: z.enum(TIME_UNITS).optional(),
}

/** A new price model is a shape here and a case in `stepsOf`. */
function rateWith<Shared extends typeof anyRate>(shared: Shared) {
  return z.discriminatedUnion(
    "model",
    [
      z.strictObject({ ...shared, model: z.literal("per_unit").optional(), unitAmount: money, perUnits }),
      z.strictObject({ ...shared, model: z.enum(["graduated", "volume"]), tiers, perUnits }),
      z.strictObject({
        ...shared,
        model: z.literal("package"),
        packageSize: z.int().positive(),
        packageAmount: money,
      }),
    ],
    { error: 'must be a rate whose model is "per_unit" (the default), "graduated", "volume" or "package"' },
  )
}

export const rateSchema = rateWith(anyRate).refine(
  (rate) => (rate.minimumAmount ?? 0) <= (rate.maximumAmount ?? Infinity),
  { path: ["minimumAmount"], error: "is above maximumAmount" },
)

const rates = z.array(rateSchema).superRefine((list, context) => {
  list.forEach((rate, index) => {
    const first = list.findIndex(
      (other) => other.meter === rate.meter && matches(rate.where ?? {}, other.where ?? {}),
    )
    if (first >= 0 && first < index) {
      context.addIssue({
        code: "custom",
        path: [index],
        message: `can never apply: rate ${first} takes its events first`,
      })
    }
  })
})

export const quotaSchema = z.strictObject({
  meter: input.name,
  limit: count,
  per: z.enum(QUOTA_WINDOWS).default("period"),
  mode: z.enum(["hard", "soft"]).default("hard"),
  thresholds: z.array(z.int().positive()).default([80, 100]),
  onFailure: z.enum(["allow", "deny"]).default("allow"),
})

const PERCENT = "must be a number from 0 to 100, with two decimals at most"

const percent = z
  .number(PERCENT)
  .refine((value) => value >= 0 && value <= 100 && Number(value.toFixed(2)) === value, PERCENT)

/** What a trial may override. None has a default, so that terms keep the spelling that their digest covers. */
const usageTerms = {
  rates: rates.optional(),
  quotas: z.array(quotaSchema).optional(),
  discountPercent: percent.optional(),
  included: z
    .strictObject(
      { amount: money, periods: z.int().positive().max(1_000).optional() },
      "must be an object such as { amount: 1000 }",
    )
    .optional(),
  prepaid: z.boolean().optional(),
  spendLimit: money.optional(),
  onFailure: z.enum(["allow", "deny"]).optional(),
}

const TRIAL_DAYS = "must be a whole number of days, from 1 to 3,650"

/** The keys that only a subscription can act on. */
export const CYCLE_KEYS = ["interval", "baseTiming", "usageInterval", "trial"] as const

export const termsSchema = z.strictObject({
  currency: z
    .string("is required, as a three-letter code")
    .regex(/^[A-Za-z]{3}$/, 'must be a three-letter code, such as "usd"'),
  baseAmount: money.optional(),
  minimumAmount: money.optional(),
  ...usageTerms,
  interval: z.enum(BILLING_INTERVALS).optional(),
  baseTiming: z.enum(["arrears", "advance"]).optional(),
  usageInterval: z.literal("month", 'must be "month"').optional(),
  trial: z
    .strictObject(
      { days: z.int(TRIAL_DAYS).min(1).max(3_650), ...usageTerms },
      "must be an object such as { days: 14 }",
    )
    .optional(),
})

/** Terms as the options give them. */
export const givenTermsSchema = termsSchema.partial({ currency: true })

/** ISO 4217's code for no currency: that of the results of a plan that has no prices and names none. */
export const NO_CURRENCY = "xxx"

/** `where` holds the host's own property names, which keep their spelling. An undefined key overrides nothing. */
export function camelCaseTerms(value: unknown): unknown {
  const renamed = input.camelCaseKeys(value)
  if (!isPlainObject(renamed)) return renamed
  return Object.fromEntries(
    Object.entries(renamed)
      .filter(([, field]) => field !== undefined)
      .map(([key, field]) => [
        key,
        ["rates", "tiers", "quotas"].includes(key) && Array.isArray(field)
          ? field.map(camelCaseTerms)
          : key === "trial"
            ? camelCaseTerms(field)
            : field,
      ]),
  )
}

export type Rate = z.output<typeof rateSchema>
export type Quota = z.output<typeof quotaSchema>
export type Terms = z.output<typeof termsSchema>
export type TermsInput = z.input<typeof givenTermsSchema>

export const overridesSchema = z.preprocess(camelCaseTerms, termsSchema.partial()) as unknown as z.ZodType<
  Partial<Terms>,
  Partial<TermsInput>
>

/** How many of a quantity's last digits people read as a fraction. No total or amount depends on it. */
export const meterDecimals = z.int().min(0).max(15)

/** Terms as a period keeps them: with the aggregation of every meter that is not a sum, and any decimals. */
export const FrozenTerms = termsSchema.extend({
  rates: z
    .array(
      rateWith({
        ...anyRate,
        from: z.iso.datetime().optional().describe("On a rate that was added to a running period: when."),
      }),
    )
    .optional(),
  meters: z.record(z.string(), Aggregation).optional(),
  decimals: z.record(z.string(), meterDecimals).optional(),
})
export type FrozenTerms = z.infer<typeof FrozenTerms>

/** The decimals with which a bill shows a meter's quantities: those that it had when the period opened. */
export function decimalsOf({ decimals = {} }: FrozenTerms, meter: string): number {
  return Object.hasOwn(decimals, meter) ? decimals[meter] : 0
}

export function aggregationOf({ meters }: FrozenTerms, meter: string): Aggregation {
  return meters && Object.hasOwn(meters, meter) ? meters[meter] : SUM
}

/** The properties that decide which rate an event of `meter` gets. */
export function pricedProperties(terms: Partial<Terms>, meter: string): string[] {
  return (terms.rates ?? []).flatMap((rate) => (rate.meter === meter ? Object.keys(rate.where ?? {}) : []))
}
