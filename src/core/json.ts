import { ChangedNumber } from "./exact-json"

export type Scalar = string | number | boolean | null
export type JsonObject = Record<string, unknown>

export const MAX_DEPTH = 16

const UNUSUAL = Symbol()

/** A copy with its keys in order. An object cannot keep keys that look like indexes in that order. */
function sortedCopy(value: unknown): unknown {
  if (typeof value === "number") return Number.isFinite(value) ? value : UNUSUAL
  if (typeof value !== "object" || value === null) return value
  if (Array.isArray(value)) {
    const items = value.map(sortedCopy)
    return items.includes(UNUSUAL) ? UNUSUAL : items
  }
  if (!isPlainObject(value)) return UNUSUAL
  const copy: JsonObject = {}
  for (const name of Object.keys(value).sort()) {
    if (name < ":" || name === "__proto__" || name === "toJSON") return UNUSUAL
    if ((copy[name] = sortedCopy(value[name])) === UNUSUAL) return UNUSUAL
  }
  return copy
}

/** A replacer that sorts any keys: unlike an object, a proxy lists them in the order that it is given. */
function withSortedKeys(_: string, value: unknown): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`${value} is not JSON`)
  return isPlainObject(value) ? new Proxy({ ...value }, { ownKeys: () => Object.keys(value).sort() }) : value
}

/**
 * RFC 8785 text, which is JavaScript's own with the keys sorted. The `canonicalize` package takes twice as long,
 * and is an ES module, which a shop's Jest 29 cannot load.
 */
export function canonicalJson(value: unknown): string {
  const sorted = sortedCopy(value)
  return sorted === UNUSUAL ? JSON.stringify(value, withSortedKeys) : JSON.stringify(sorted)
}

export function isPlainObject(value: unknown): value is JsonObject {
  // By tag, not by prototype: a test runner's sandbox has an Object of its own.
  return Object.prototype.toString.call(value) === "[object Object]"
}

/** The value at a path such as "data.tokens". A key on the way may have dots of its own. */
export function valueAt(value: unknown, path: string): unknown {
  if (!isPlainObject(value)) return undefined
  if (Object.hasOwn(value, path)) return value[path]
  for (let dot = path.indexOf("."); dot >= 0; dot = path.indexOf(".", dot + 1)) {
    const key = path.slice(0, dot)
    const found = Object.hasOwn(value, key) ? valueAt(value[key], path.slice(dot + 1)) : undefined
    if (found !== undefined) return found
  }
  return undefined
}

export function isStorableText(text: string): boolean {
  return text.isWellFormed() && !text.includes("\0")
}

/** Why a value cannot be stored as JSON of at most `maxBytes`, or null. Gives up early on a huge one. */
export function jsonProblem(root: unknown, maxBytes: number): string | null {
  return problemIn(root, 0, { maxBytes, leastBytes: 0 })
}

function problemIn(
  value: unknown,
  depth: number,
  size: { maxBytes: number; leastBytes: number },
): string | null {
  size.leastBytes += typeof value === "string" ? value.length + 1 : 1
  if (size.leastBytes > size.maxBytes) return tooLong(size.maxBytes)
  if (typeof value === "string") return isStorableText(value) ? null : "holds U+0000 or a lone surrogate"
  if (typeof value === "number") return Number.isFinite(value) ? null : `holds ${value}, which is not JSON`
  if (value === null || value === undefined || typeof value === "boolean") return null
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "holds an invalid Date" : null
  if (value instanceof ChangedNumber) return value.problem
  if (depth >= MAX_DEPTH) return `is nested more than ${MAX_DEPTH} levels deep`
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const problem = index in value ? problemIn(value[index], depth + 1, size) : "holds an array with a hole"
      if (problem) return problem
    }
    return null
  }
  if (!isPlainObject(value) || typeof value.toJSON === "function") {
    return `holds a ${Object(value).constructor?.name ?? typeof value}, which is not JSON`
  }
  for (const name of Object.keys(value)) {
    const problem = problemIn(name, depth, size) ?? problemIn(value[name], depth + 1, size)
    if (problem) return problem
  }
  return null
}

export function tooLong(maxBytes: number): string {
  return `is larger than ${maxBytes / 1024} KiB`
}

/** Stored JSON text back to an object. An absent object is stored as the empty string. */
export function parseStored(text: string): JsonObject | null {
  return text === "" ? null : (JSON.parse(text) as JsonObject)
}
