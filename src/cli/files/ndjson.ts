import { parseExactJson } from "../../core/exact-json"
import { isPlainObject } from "../../core/json"
import type { ColumnPlan } from "./columns"
import { MAX_ROW_LENGTH } from "./row"
import type { Row } from "./row"
import { linesOf } from "./text"

/** The value at a path such as "data.tokens". A key on the way may have dots of its own. */
function valueAt(value: unknown, path: string): unknown {
  if (!isPlainObject(value)) return undefined
  if (Object.hasOwn(value, path)) return value[path]
  for (let dot = path.indexOf("."); dot >= 0; dot = path.indexOf(".", dot + 1)) {
    const key = path.slice(0, dot)
    const found = Object.hasOwn(value, key) ? valueAt(value[key], path.slice(dot + 1)) : undefined
    if (found !== undefined) return found
  }
  return undefined
}

export async function* readNdjson(
  head: string,
  rest: AsyncIterable<string>,
  plan: ColumnPlan,
): AsyncGenerator<Row[]> {
  let line = 0
  let columns: string[] = []
  let checked = false

  const rowsOf = (text: string): Row | [] => {
    line++
    // Trimming also takes off the byte order mark of a file that was appended to another.
    const json = text.trim()
    if (json === "") return []
    let value: unknown
    try {
      value = parseExactJson(json)
    } catch (error) {
      return { line, problem: `is not one JSON object on one line (${(error as Error).message})` }
    }
    if (!isPlainObject(value)) return { line, problem: "is not a JSON object" }
    for (const path of plan.paths) {
      const nested = valueAt(value, path)
      if (nested !== undefined) value[path] = nested
    }
    const names = Object.keys(value)
    if (names.length !== columns.length || names.some((name, index) => name !== columns[index]))
      columns = names
    return { line, columns, cells: Object.values(value), typed: true }
  }

  async function* whole(): AsyncGenerator<string> {
    yield head
    yield* rest
  }

  for await (const lines of linesOf(whole(), MAX_ROW_LENGTH)) {
    const rows = lines.flatMap(rowsOf)
    if (!checked && rows.some((row) => "columns" in row)) {
      // Lines may leave fields out, so the first ones together stand for a header.
      plan.requireColumns(rows.flatMap((row) => ("columns" in row ? row.columns : [])))
      checked = true
    }
    yield rows
  }
}
