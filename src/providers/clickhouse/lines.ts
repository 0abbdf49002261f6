import { canonicalJson } from "../../core/json"
import type { LineGroup, LineTotal, SinkSelection } from "../../modules/usage/log/sink"
import type { Committed } from "../../modules/usage/log/external/event-store"
import type { Connection } from "./connection"
import { literal, matching, memberText, selected, totalOf } from "./sql"

/** `line` is the position of an event's line. `where` picks the events that have one, out of all that `whole` selects. */
type Lines = { line: string; where: string; whole: SinkSelection }

/** The first line that takes an event, or the number of lines. Filters on the same properties share one look-up. */
function firstLine(group: LineGroup, whole: SinkSelection): string {
  const none = group.length
  const candidates = [`${none}`]
  const byNames = new Map<string, Map<string, number>>()
  group.forEach(({ match, from, to }, position) => {
    const names = Object.keys(match ?? {}).sort()
    if (names.length === 0 || from > whole.from || to < whole.to) {
      candidates.push(
        `if(occurred_ms >= ${from} AND occurred_ms < ${to} AND ${matching(match ?? {})}, ${position}, ${none})`,
      )
      return
    }
    const texts = `concatWithSeparator('\\n', ${names.map(memberText)})`
    const wanted = literal(names.map((name) => canonicalJson(match![name])).join("\n"))
    byNames.getOrInsert(texts, new Map()).getOrInsert(wanted, position)
  })
  for (const [texts, lines] of byNames)
    candidates.push(`transform(${texts}, [${[...lines.keys()]}], [${[...lines.values()]}], ${none})`)
  return `least(${candidates})`
}

export function linesOf(group: LineGroup, committed: Committed): Lines {
  if (group.length === 1) return { line: "toUInt8(0)", where: selected(group[0], committed), whole: group[0] }
  const from = Math.min(...group.map((line) => line.from))
  const to = Math.max(...group.map((line) => line.to))
  const whole = { ...group[0], from, to, match: null, except: [] }
  const line = firstLine(group, whole)
  return { line, where: `${selected(whole, committed)} AND ${line} < ${group.length}`, whole }
}

export async function totalLines(
  connection: Connection,
  group: LineGroup,
  committed: Committed,
): Promise<LineTotal[]> {
  const { line, where, whole } = linesOf(group, committed)
  const rows = await connection.rows<{ line: number; total: string; eventCount: number }>(
    `SELECT ${line} AS line, ${totalOf(whole, committed, line)} AS total, count() AS eventCount
     FROM usage_events WHERE ${where} GROUP BY line`,
  )
  const totals = group.map(() => ({ total: 0n, eventCount: 0 }))
  for (const { line, total, eventCount } of rows) totals[line] = { total: BigInt(total), eventCount }
  return totals
}
