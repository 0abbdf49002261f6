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
