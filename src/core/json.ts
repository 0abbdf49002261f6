import serialize from "canonicalize"

export type Scalar = string | number | boolean | null
export type JsonObject = Record<string, unknown>

const MAX_DEPTH = 16

/** RFC 8785 text. The package is CommonJS but describes itself as an ES module. */
export const canonicalJson = serialize as unknown as (value: unknown) => string

export function isPlainObject(value: unknown): value is JsonObject {
  // By tag, not by prototype: a test runner's sandbox has an Object of its own.
  return Object.prototype.toString.call(value) === "[object Object]"
}

export function isStorableText(text: string): boolean {
  return text.isWellFormed() && !text.includes("\0")
}

/** Why a value cannot be stored as JSON of at most `maxBytes`, or null. Gives up early on a huge one. */
export function jsonProblem(root: unknown, maxBytes: number): string | null {
  let leastBytes = 0
  const visit = (value: unknown, depth: number): string | null => {
    leastBytes += typeof value === "string" ? value.length + 1 : 1
    if (leastBytes > maxBytes) return tooLong(maxBytes)
    if (typeof value === "string") return isStorableText(value) ? null : "holds U+0000 or a lone surrogate"
    if (typeof value === "number") return Number.isFinite(value) ? null : `holds ${value}, which is not JSON`
    if (value === null || value === undefined || typeof value === "boolean") return null
    if (value instanceof Date) return Number.isNaN(value.getTime()) ? "holds an invalid Date" : null
    if (depth >= MAX_DEPTH) return `is nested more than ${MAX_DEPTH} levels deep`
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) {
        const problem = index in value ? visit(value[index], depth + 1) : "holds an array with a hole"
        if (problem) return problem
      }
      return null
    }
    if (!isPlainObject(value) || typeof value.toJSON === "function") {
      return `holds a ${Object(value).constructor?.name ?? typeof value}, which is not JSON`
    }
    for (const name of Object.keys(value)) {
      const problem = visit(name, depth) ?? visit(value[name], depth + 1)
      if (problem) return problem
    }
    return null
  }
  return visit(root, 0)
}

export function tooLong(maxBytes: number): string {
  return `is larger than ${maxBytes / 1024} KiB`
}

/** Stored JSON text back to an object. An absent object is stored as the empty string. */
export function parseStored(text: string): JsonObject | null {
  return text === "" ? null : (JSON.parse(text) as JsonObject)
}
