import type { MedusaRequest } from "@medusajs/framework/http"
import { parseJson } from "./body"

const asNumber = (text: string): unknown => (/^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text)
const asBoolean = (text: string): unknown => (text === "true" || text === "false" ? text === "true" : text)

/** By name, so that a subject such as "42" stays text. What does not convert is left for its schema to refuse. */
const CONVERSIONS = new Map<string, (text: string) => unknown>([
  ["limit", asNumber],
  ["quantity", asNumber],
  ["invoiced", asBoolean],
  ["wait", asBoolean],
  ["properties", (text) => parseJson(text, "properties")],
])

/** The query string as a service's input. A repeated field becomes an array. */
export function readQuery(req: MedusaRequest): Record<string, unknown> {
  // Not `req.query`: Express 4 and 5 parse it differently, and both drop fields in silence.
  const start = req.originalUrl.indexOf("?")
  if (start < 0) return {}
  const fields = new Map<string, unknown[]>()
  for (const [name, text] of new URLSearchParams(req.originalUrl.slice(start))) {
    const convert = CONVERSIONS.get(name)
    if (!fields.has(name)) fields.set(name, [])
    fields.get(name)!.push(convert ? convert(text) : text)
  }
  return Object.fromEntries(
    [...fields].map(([name, values]) => [name, values.length > 1 ? values : values[0]]),
  )
}
