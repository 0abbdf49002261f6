import type { UsagePluginOptions } from "../src/modules/usage"
import type { PlainEvent } from "./baseline"
import { acrossTheMonth, eventAt, scattered, subjectName } from "./events"

export const METER = "api_request"

const MODELS = 18
const TYPES = ["input", "output"]
const REGIONS = 6

type Filter = Record<string, string>

const pick = (index: number, salt: number, count: number): number =>
  Math.floor(scattered(index, salt) * count)

/** Every filter by model and type: 36 of them. */
export const BY_MODEL_AND_TYPE: Filter[] = Array.from({ length: MODELS }, (_, model) =>
  TYPES.map((type) => ({ model: `model-${model}`, type })),
).flat()

/** 200 of the 216 filters by model, type and region, so that some usage has no rate. */
export const BY_REGION_TOO: Filter[] = BY_MODEL_AND_TYPE.flatMap((filter) =>
  Array.from({ length: REGIONS }, (_, region) => ({ ...filter, region: `region-${region}` })),
).slice(0, 200)

/** A rate of 1 for each filter, so that an amount can be checked against a sum. */
export function pricedBy(filters: Filter[]): UsagePluginOptions {
  return {
    billing: { currency: "usd", rates: filters.map((where) => ({ meter: METER, where, unitAmount: 1 })) },
  }
}

/** The `index`th of `count` events of one subject, spread over the month, each with a model, a type and a region. */
export function pricedEvent(index: number, count: number, subject: string): PlainEvent {
  const filter = BY_MODEL_AND_TYPE[pick(index, 4, BY_MODEL_AND_TYPE.length)]
  return {
    ...eventAt({ subjects: 1, instant: acrossTheMonth(count) }, index),
    subject,
    properties: { ...filter, region: `region-${pick(index, 5, REGIONS)}` },
  }
}

/**
 * The mixed load: two thirds of the events on one subject and the rest on 2,000, each with a key and two priced
 * properties. They are spread over the month, so nearly every event of a quiet subject is alone in its hour.
 */
export function mixedLoad(count: number, first = 0): PlainEvent[] {
  return Array.from({ length: count }, (_, index) => ({
    ...eventAt({ subjects: 1, instant: acrossTheMonth(count) }, index),
    subject: subjectName(index % 3 === 0 ? 1 + pick(index, 6, 2_000) : 0),
    idempotencyKey: `req_${first + index}`,
    properties: BY_MODEL_AND_TYPE[pick(index, 4, BY_MODEL_AND_TYPE.length)],
  }))
}
