import type { UsageEventInput } from "../core/events/event"
import { UsageClientError } from "./transport"

function refuseLossy(this: Record<string, unknown>, field: string, value: unknown): unknown {
  const given = this[field]
  const lossy =
    typeof given === "number" || given instanceof Date
      ? !Number.isFinite(Number(given))
      : typeof value === "bigint" || value instanceof Map || value instanceof Set
  if (lossy)
    throw new UsageClientError("invalid_data", `${field}: is ${String(given)}, which JSON cannot hold`)
  return value
}

/** JSON.stringify alone would send NaN or an invalid Date as null, which the server takes for "not given". */
export function toJson(value: unknown): string {
  return JSON.stringify(value, refuseLossy)
}

/** The server also takes snake_case, and refuses a field that comes in both spellings. */
type Spellings = { idempotencyKey?: unknown; idempotency_key?: unknown; occurred_at?: unknown }

export function withIdempotencyKey<Input extends object>(input: Input): Input {
  const { idempotency_key, ...rest } = input as Spellings
  return { ...rest, idempotencyKey: rest.idempotencyKey ?? idempotency_key ?? crypto.randomUUID() } as Input
}

/** Fixes the event's identity and time, so that no retry can count it again or move it. */
export function eventToJson(event: UsageEventInput): string {
  const { occurred_at, ...rest } = event as UsageEventInput & Spellings
  const occurredAt = rest.occurredAt ?? occurred_at
  if (occurredAt != null) return toJson({ ...rest, occurredAt })
  return toJson({ ...(rest.key ? rest : withIdempotencyKey(rest)), occurredAt: new Date().toISOString() })
}

export function toQuery(input: object): string {
  // Left out of the filter, it would let every event through.
  for (const [name, value] of Object.entries((input as { properties?: object }).properties ?? {})) {
    if (value === undefined) throw new UsageClientError("invalid_data", `properties.${name}: is undefined`)
  }
  const query = new URLSearchParams()
  for (const [name, value] of Object.entries(JSON.parse(toJson(input)) as object)) {
    // Left out, a null subject would read every subject's usage. Blank, it is refused.
    if (value === null && name !== "subject") continue
    for (const item of [value ?? ""].flat()) {
      query.append(name, typeof item === "string" ? item : JSON.stringify(item))
    }
  }
  return `?${query}`
}
