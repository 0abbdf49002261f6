import { parseExactJson } from "../../core/exact-json"
import { isPlainObject, valueAt } from "../../core/json"
import type { ColumnPlan } from "./columns"
import { MAX_ROW_LENGTH } from "./row"
import type { Row } from "./row"
import { linesOf } from "./text"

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
