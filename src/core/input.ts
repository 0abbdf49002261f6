import { z } from "zod"
import { UsageError } from "./errors"
import { MAX_NAME_LENGTH, MAX_PROPERTIES_BYTES, readInstant, readJson, readName, Wrong } from "./fields"
import { isPlainObject, isStorableText, jsonProblem } from "./json"
import type { JsonObject, Scalar } from "./json"
import { isTimeZone } from "./time-zones"

export { MAX_METADATA_BYTES, MAX_NAME_LENGTH, MAX_PROPERTIES_BYTES } from "./fields"

const MAX_ISSUES_SHOWN = 5

/** Validates `value`, or throws an error that names each wrong field under `path`. */
export function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, path = ""): z.output<Schema> {
  const parsed = schema.safeParse(value)
  if (parsed.success) return parsed.data
  const problems = parsed.error.issues.flatMap((issue) => {
    const at = (...more: PropertyKey[]): string =>
      z.core.toDotPath([...issue.path, ...more]).replace(/^(?=[^[])/, path && ".")
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => `${path}${at(key.slice(0, 80))}: is not a known field`)
    }
    return `${path + at() || "input"}: ${issue.message}`
  })
  const more = problems.length > MAX_ISSUES_SHOWN ? `; and ${problems.length - MAX_ISSUES_SHOWN} more` : ""
  throw new UsageError("invalid_data", problems.slice(0, MAX_ISSUES_SHOWN).join("; ") + more)
}

export const camelCase = (key: string): string =>
  key.replace(/(?<=[a-z])_([a-z])/g, (_, letter: string) => letter.toUpperCase())

/** A field given in both spellings keeps its snake_case one, which is then refused as unknown. */
export function camelCaseKeys(value: unknown): unknown {
  if (!isPlainObject(value) || !Object.keys(value).some((key) => key.includes("_"))) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [
      Object.hasOwn(value, camelCase(key)) ? key : camelCase(key),
      field,
    ]),
  )
}

type Strict<Shape extends z.ZodRawShape> = z.ZodObject<Shape, z.core.$strict>
export type InputObject<Shape extends z.ZodRawShape> = z.ZodType<
  z.output<Strict<Shape>>,
  z.input<Strict<Shape>>
>

/** An object with exactly these fields, in camelCase or snake_case. */
export function inputObject<Shape extends z.ZodRawShape>(shape: Shape): InputObject<Shape> {
  const object = z.strictObject(shape, { error: "must be an object" })
  return z.preprocess(camelCaseKeys, object) as unknown as InputObject<Shape>
}

const expecting =
  (what: string) =>
  (issue: { input?: unknown }): string =>
    issue.input === undefined ? "is required" : `must be ${what}`

function refuse(context: z.core.ParsePayload, message: string): never {
  context.issues.push({ code: "custom", input: context.value, message })
  return z.NEVER
}

function orRefuse<Value>(read: Value | Wrong, context: z.core.ParsePayload): Value {
  return read instanceof Wrong ? refuse(context, read.reason) : read
}

/** A meter, a subject, a source or an idempotency key. */
export const name = z
  .string({ error: expecting("a string") })
  .check((context) => {
    const read = readName(context.value)
    if (read instanceof Wrong) refuse(context, read.reason)
    else context.value = read
  })
  .meta({ minLength: 1, maxLength: MAX_NAME_LENGTH })

export const eventKey = z
  .string({ error: expecting("a string") })
  .regex(
    /^uev_[0-9a-f]{64}$/,
    'must be "uev_" and 64 lower-case hex digits, as record and listEvents give it',
  )

export const quantity = z.int({
  error: (issue) =>
    Number.isFinite(issue.input) && !Number.isInteger(issue.input)
      ? "must be a whole number: meter a smaller unit, such as milliseconds for seconds"
      : expecting("a whole number within ±(2^53 - 1)")(issue),
})

export const positiveQuantity = quantity.positive("must be more than zero")

/** A `Date` or an RFC 3339 string, as milliseconds since 1970. */
export const instant = z
  .union([z.string().meta({ format: "date-time" }), z.date()], {
    error: expecting("a valid Date or an RFC 3339 string"),
  })
  .transform((value, context) => orRefuse(readInstant(value), context))

/** Never null, which is what JSON and the workflow engine make of an invalid Date. */
export const optionalInstant = instant.optional()

export const timeZone = z
  .string({ error: expecting("a string") })
  .refine(isTimeZone, 'must be an IANA time zone, such as "Europe/Warsaw"')

/** A JSON object, as canonical text. An empty one is the empty string. */
export function jsonText(maxBytes: number): z.ZodType<string, JsonObject> {
  return z
    .custom<JsonObject>(isPlainObject, "must be a JSON object")
    .meta({ type: "object" })
    .transform((value, context) => orRefuse(readJson(value, maxBytes), context))
}

export const propertyName = z
  .string()
  .min(1)
  .max(MAX_PROPERTIES_BYTES)
  .refine(isStorableText, "holds U+0000 or a lone surrogate")

/** Property values that an event must have, equal in type and value. */
export type PropertyFilter = Record<string, Scalar>

export const propertyFilter = z
  .custom<PropertyFilter>(isPlainObject, "must be a JSON object")
  .meta({ type: "object" })
  .check((context) => {
    const problem = jsonProblem(context.value, MAX_PROPERTIES_BYTES)
    if (problem) refuse(context, problem)
    const nested = Object.keys(context.value).find((key) => {
      const value: unknown = context.value[key]
      return value === undefined || (value !== null && typeof value === "object")
    })
    if (nested !== undefined) refuse(context, `"${nested}" must be a string, a number, a boolean or null`)
  }) as z.ZodType<PropertyFilter, PropertyFilter>
