import { hash } from "node:crypto"

export const KEY_PREFIX = "uev_"

/** No part can hold the separator: names have no control characters, and JSON escapes them. */
export function hashParts(parts: (string | number)[]): string {
  return hash("sha256", parts.join("\x1f"))
}

type KeyForm = "explicit" | "derived" | "call" | "unique" | "correction"

export function keyOf(
  form: KeyForm,
  meter: string,
  subject: string,
  ...identity: (string | number)[]
): string {
  return KEY_PREFIX + hashParts(["usg1", form, meter, subject, ...identity])
}

export function keyBytes(keys: string[]): Buffer {
  return Buffer.from(keys.map((key) => key.slice(KEY_PREFIX.length)).join(""), "hex")
}

export function idOf(prefix: string, ...parts: (string | number)[]): string {
  return `${prefix}_${hashParts([prefix, ...parts]).slice(0, 32)}`
}

/** The idempotency key of a CloudEvent, which its source and its id identify together. */
export function cloudEventKey(source: string, id: string): string {
  return `ce_${hash("sha256", JSON.stringify([source, id]))}`
}

export function reservationKey(meter: string, subject: string, idempotencyKey: string): string {
  return idOf("reserve", meter, subject, idempotencyKey)
}

/** The idempotency key of an event that settles a reservation, and that has none of its own. */
export function settlementKey(reservationId: string, position: number): string {
  return idOf("settle", reservationId, position)
}
