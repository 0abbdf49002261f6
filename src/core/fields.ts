import { z } from "zod"
import { canonicalJson, jsonProblem, tooLong } from "./json"
import type { JsonObject } from "./json"
import { ALL_TIME } from "./time"

// The rules for an event's fields, as plain functions that the schemas call.

export const MAX_NAME_LENGTH = 191
export const MAX_PROPERTIES_BYTES = 4 * 1024
export const MAX_METADATA_BYTES = 16 * 1024

export class Wrong {
  constructor(readonly reason: string) {}
}

export function readName(given: string): string | Wrong {
  const text = given.trim()
  if (text === "") return new Wrong("must not be blank")
  if (text.length > MAX_NAME_LENGTH && Iterator.from(text).drop(MAX_NAME_LENGTH).some(Boolean)) {
    return new Wrong(`is longer than ${MAX_NAME_LENGTH} characters`)
  }
  return /[\p{Cc}\p{Cs}]/u.test(text) ? new Wrong("holds a control character or a lone surrogate") : text
}

const RFC_3339 = z.regexes.datetime({ offset: true, precision: null, local: false })
const DATE_AND_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/

/** Cut to milliseconds first, since V8 misreads a fraction of ten digits or more that begins with a zero. */
const toMs = (text: string): number =>
  Date.parse(text.length > 30 ? text.replace(/(\.\d{3})\d+/, "$1") : text)

function parseInstant(given: string): number | Wrong {
  if (RFC_3339.test(given)) return toMs(given)
  // RFC 3339 also allows lower case, and a space between date and time.
  const text = given.toUpperCase().replace(/^(.{10}) /, "$1T")
  if (RFC_3339.test(text)) return toMs(text)
  const parts = DATE_AND_TIME.exec(text)
  if (!parts) return new Wrong('must be an RFC 3339 instant, such as "2026-08-18T09:15:00Z"')
  return new Wrong(
    parts[3] ? "is a date or time that does not exist" : 'has no offset: add "Z" or one such as "+02:00"',
  )
}

export function readInstant(given: string | Date): number | Wrong {
  const ms = typeof given === "string" ? parseInstant(given) : given.getTime()
  if (ms instanceof Wrong) return ms
  if (ms < ALL_TIME.from) return new Wrong("is before 1970")
  return ms < ALL_TIME.to ? ms : new Wrong("is after the year 9999")
}

/** Canonical text. An empty object is the empty string. */
export function readJson(given: JsonObject, maxBytes: number): string | Wrong {
  const problem = jsonProblem(given, maxBytes)
  if (problem) return new Wrong(problem)
  const text = canonicalJson(given)
  if (text.length * 3 > maxBytes && Buffer.byteLength(text) > maxBytes) return new Wrong(tooLong(maxBytes))
  return text === "{}" ? "" : text
}
