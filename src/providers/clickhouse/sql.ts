import { CORRECTION_OF } from "../../core/events/event"
import type { PropertyFilter } from "../../core/input"
import { canonicalJson } from "../../core/json"
import { KEY_PREFIX } from "../../core/events/key"
import type { SinkSelection } from "../../modules/usage/log/sink"
import type { Committed } from "../../modules/usage/log/external/event-store"

/** Values go in the statement, since parameters travel in the URL, which a batch of keys outgrows. */
export function literal(text: string): string {
  return `'${text.replace(/[\\']/g, "\\$&")}'`
}

export const hexOf = (key: string): string => key.slice(KEY_PREFIX.length)

/**
 * Puts each top-level member of canonical JSON on a line of its own. It is still JSON, and a property is then
 * found by its exact text: ClickHouse's JSON functions rewrite numbers, and give up on an integer like 1e20.
 */
export function memberPerLine(properties: string): string {
  if (properties === "") return ""
  let lines = "{\n"
  let start = 1
  for (let at = 1, depth = 0; at < properties.length - 1; at++) {
    const sign = properties[at]
    if (sign === '"') at = endOfString(properties, at)
    else if (sign === "{" || sign === "[") depth++
    else if (sign === "}" || sign === "]") depth--
    else if (sign === "," && depth === 0) {
      lines += `${properties.slice(start, at)}\n,\n`
      start = at + 1
    }
  }
  return `${lines}${properties.slice(start, -1)}\n}`
}

function endOfString(json: string, opening: number): number {
  let at = opening + 1
  while (at < json.length && json[at] !== '"') at += json[at] === "\\" ? 2 : 1
  return at
}

export const CANONICAL_PROPERTIES = "replaceAll(properties, '\\n', '')"

const memberStart = (name: string): string => `\n${canonicalJson(name)}:`
const holds = (text: string): string => `position(properties, ${literal(text)}) > 0`

/** The canonical JSON of a property, and no text where an event lacks it. */
export function memberText(name: string): string {
  return `splitByChar('\\n', splitByString(${literal(memberStart(name))}, properties)[2])[1]`
}

/** The same, with `null` where an event lacks it. */
export function propertyText(name: string): string {
  return `if(${holds(memberStart(name))}, ${memberText(name)}, 'null')`
}

/** The texts of these properties, as an array. */
export function propertyTexts(names: string[]): string {
  return `CAST([${names.map(propertyText)}], 'Array(String)')`
}

export function matching(filter: PropertyFilter): string {
  const members = Object.entries(filter).map(
    ([name, value]) => `${memberStart(name)}${canonicalJson(value)}\n`,
  )
  return `(${members.map(holds).join(" AND ") || "1"})`
}

/** The last of `edges` that is not above the column's value. */
export function roundDown(column: string, edges: number[]): string {
  return `roundDown(${column}, CAST('[${edges}]', 'Array(Int64)'))`
}

export function isCommitted(committed: Committed): string {
  if (committed.length === 0) return "0"
  return `${roundDown("insert_number", [0, ...committed.flat()])} IN (${committed.map(([first]) => first)})`
}

export function selected(selection: SinkSelection, committed: Committed): string {
  const { meter, subject, from, to, before, match, except } = selection
  return [
    `meter = ${literal(meter)}`,
    subject !== null && `subject = ${literal(subject)}`,
    `occurred_ms >= ${from} AND occurred_ms < ${to}`,
    before !== undefined && `sequence < ${before}`,
    isCommitted(committed),
    match && matching(match),
    ...except.map((filter) => `NOT ${matching(filter)}`),
  ]
    .filter(Boolean)
    .join(" AND ")
}

/** Whether an event counts on a meter that is not a sum: it is no correction, and none in its `line` names it. */
export function standing(selection: SinkSelection, committed: Committed, line = "0"): string {
  const isCorrection = holds(memberStart(CORRECTION_OF))
  return `NOT ${isCorrection} AND (occurred_ms, ${line}, concat('"${KEY_PREFIX}', key, '"')) GLOBAL NOT IN (
    SELECT occurred_ms, ${line}, ${propertyText(CORRECTION_OF)} FROM usage_events
    WHERE ${selected(selection, committed)} AND ${isCorrection})`
}

/** The aggregate that gives a group's total, as text. */
export function totalOf(selection: SinkSelection, committed: Committed, line?: string): string {
  // A sum of Int64 wraps around in silence.
  if (selection.aggregation === "sum") return "toString(sum(toInt128(quantity)))"
  const stands = standing(selection, committed, line)
  if (selection.aggregation === "max") return `toString(maxIf(quantity, ${stands}))`
  if (selection.aggregation === "latest") return `toString(argMaxIf(quantity, (occurred_ms, key), ${stands}))`
  const value = propertyText(selection.property!)
  return `toString(uniqExactIf(${value}, ${value} != 'null' AND ${stands}))`
}
