import serialize from "canonicalize"

export type Scalar = string | number | boolean | null
export type JsonObject = Record<string, unknown>

const MAX_DEPTH = 16

/** The package is CommonJS but describes itself as an ES module. */
const canonicalize = serialize as unknown as (value: unknown) => string

/** RFC 8785 text. Of a flat object, as most properties are, that is the native text with its keys in order. */
export function canonicalJson(value: unknown): string {
  if (!isPlainObject(value)) return canonicalize(value)
  const names = Object.keys(value)
  let inOrder = true
  for (let index = 0; index < names.length; index++) {
    const field = value[names[index]]
    if (field !== null && typeof field !== "string" && typeof field !== "boolean" && !Number.isFinite(field))
      return canonicalize(value)
    inOrder &&= index === 0 || names[index - 1] < names[index]
  }
  return inOrder ? JSON.stringify(value) : JSON.stringify(value, names.sort())
}

export function isPlainObject(value: unknown): value is JsonObject {
  // By tag, not by prototype: a test runner's sandbox has an Object of its own.
  return Object.prototype.toString.call(value) === "[object Object]"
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
