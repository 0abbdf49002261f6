import { hash } from "node:crypto"
import { canonicalJson } from "../../../../core/json"
import type { Sql } from "../../database/sql"
import type { LineGroup, LineTotal, SinkMeasure } from "../sink"
import { selectionRecord } from "./encoding"
import { NO_EVENTS, toMeasure } from "./measure"
import type { MeasureRow } from "./measure"

type LineIndex = { names: string[]; numbers: Map<string, number> }

/** Lines that filter by the same properties share an index. A filter that repeats, in another window, needs a second. */
function indexesOf(group: LineGroup): LineIndex[] {
  const byNames = new Map<string, LineIndex[]>()
  group.forEach(({ match }, position) => {
    const names = Object.keys(match ?? {}).sort()
    const values = names.map((name) => canonicalJson(match![name])).join("\n")
    const indexes = byNames.getOrInsert(JSON.stringify(names), [])
    if (indexes.every(({ numbers }) => numbers.has(values))) indexes.push({ names, numbers: new Map() })
    indexes.find(({ numbers }) => !numbers.has(values))!.numbers.set(values, position + 1)
  })
  return [...byNames.values()].flat()
}

/** The fields of the SQL type `usage_lines`. They do not depend on the subject, nor usually on the window. */
function linesRecord(group: LineGroup, from: number, to: number): object {
  const indexes = indexesOf(group)
  const starts = group.map((line) => (line.from > from ? line.from : null))
  const ends = group.map((line) => (line.to < to ? line.to : null))
  const unfiltered = group.findIndex(({ match }) => match === null)
  const filtered = indexes.length - (unfiltered < 0 ? 0 : 1)
  const isSimple =
    filtered <= 1 &&
    [-1, group.length - 1].includes(unfiltered) &&
    [...starts, ...ends].every((edge) => edge === null)
  return {
    aggregation: group[0].aggregation,
    property: group[0].property,
    names: [...new Set(indexes.flatMap(({ names }) => names))],
    indexes: indexes.map(({ names, numbers }) => ({ names, numbers: Object.fromEntries(numbers) })),
    starts,
    ends,
    otherwise: isSimple ? unfiltered + 1 : null,
  }
}

/** The arguments of usage_total_lines and usage_measure_lines. */
function encode(groups: LineGroup[]): unknown[] {
  const tables = new Map<string, number>()
  const numbers: number[] = []
  const selections = groups.map((group) => {
    const from = Math.min(...group.map((line) => line.from))
    const to = Math.max(...group.map((line) => line.to))
    numbers.push(tables.getOrInsert(JSON.stringify(linesRecord(group, from, to)), tables.size + 1))
    return selectionRecord({ ...group[0], from, to, match: null, except: [] })
  })
  const hashed = [...tables.keys()].map((text) => ({
    ...JSON.parse(text),
    hash: hash("sha256", text, "base64"),
  }))
  return [JSON.stringify(selections), JSON.stringify(hashed), numbers]
}

export async function totalLines(sql: Sql, groups: LineGroup[]): Promise<LineTotal[][]> {
  const rows = await sql.query<{ totals: string; event_counts: string }>(
    "select * from usage_total_lines($1, $2, $3)",
    encode(groups),
  )
  return rows.map(({ totals, event_counts }) => {
    const counts = event_counts.split(",")
    return totals
      .split(",")
      .map((total, line) => ({ total: BigInt(total), eventCount: Number(counts[line]) }))
  })
}

export async function measureLines(sql: Sql, groups: LineGroup[]): Promise<SinkMeasure[][]> {
  const rows = await sql.query<MeasureRow & { selection: number; line: number }>(
    "select * from usage_measure_lines($1, $2, $3)",
    encode(groups),
  )
  const measures = groups.map((group) => group.map(() => NO_EVENTS))
  for (const row of rows) measures[row.selection - 1][row.line - 1] = toMeasure(row)
  return measures
}
