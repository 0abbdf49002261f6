import { differingHours, unpackHours } from "../../../core/digest"
import type { HourHashes } from "../../../core/digest"
import { UsageError } from "../../../core/errors"
import { canonicalJson } from "../../../core/json"
import { lineId, totalOf } from "../../../core/rating"
import type { Line, RatedPeriod, UsageLine } from "../../../core/rating"
import type { LineFigures, LineVerification, PeriodVerification } from "../../../core/requests/periods"
import { coverSameUsage, hasOwnDigest, nextResult, periodOf, usageLines } from "../../../core/result"
import type { PeriodResult } from "../../../core/result"
import type { Context } from "../context"
import type { Upkeep } from "../upkeep"
import { evidenceText } from "./evidence"
import { withTerms } from "./freeze"
import { rateFromLog } from "./rate-from-log"
import type { Rating } from "./rate-from-log"
import { refuseIfErased, requirePeriod } from "./store"
import type { PeriodRow } from "./store"
import { splitHours } from "./stored-hours"

export type StoredResult = { result: PeriodResult; watermark: number; hours: HourHashes[] }

/** A period's usage lines and their hour hashes, by line. */
type View = Map<string, { line: UsageLine; hours: HourHashes }>

function viewOf(lines: Line[], hours: HourHashes[]): View {
  return new Map(usageLines(lines).map((line, index) => [lineId(line), { line, hours: hours[index] ?? {} }]))
}

function figures(line: UsageLine | undefined): LineFigures | null {
  if (!line) return null
  return {
    quantity: line.quantity,
    eventCount: line.eventCount,
    amount: line.amount,
    usageDigest: line.usageDigest,
  }
}

/** `stored[i]` is what result `i` saw, `covered[i]` what its rows come to today, and `now` the whole log. */
function compareLines(stored: View[], covered: View[], now: View): LineVerification[] {
  const lines = new Map([...stored, now].flatMap((view) => [...view]))
  return [...lines].map(([id, { line }]) => {
    const differing = (left: View, right: View): string[] =>
      differingHours(left.get(id)?.hours ?? {}, right.get(id)?.hours ?? {})
    const altered = new Set(stored.flatMap((view, revision) => differing(view, covered[revision])))
    const hours = [...new Set([...altered, ...differing(covered[0], now)])].sort()
    const [before, after] = [figures(stored[0].get(id)?.line), figures(now.get(id)?.line)]
    return {
      meter: line.meter,
      rate: line.rate,
      where: line.where,
      matches: JSON.stringify(before) === JSON.stringify(after) && hours.length === 0,
      stored: before,
      recomputed: after,
      hours: hours.map((hour) => ({ hour, cause: altered.has(hour) ? "altered" : "late" })),
    }
  })
}

/** Checks a closed period against its rows, here or by whoever is given its evidence. */
export class Audit {
  constructor(
    private readonly context: Context,
    private readonly upkeep: Upkeep,
  ) {}

  async verify(periodId: unknown): Promise<PeriodVerification> {
    const { row, stored } = await this.load(periodId)
    const results = stored.map(({ result }) => result)
    const opened = withTerms(this.context.options, row)
    // An edited result is no guide to its own window and terms.
    const period = hasOwnDigest(results[0]) ? { ...periodOf(results[0]), id: row.id } : opened
    await this.upkeep.beforeRead()
    const now = await this.rateRows(period)

    const problems: string[] = []
    if (canonicalJson(period) !== canonicalJson(opened)) {
      problems.push("Revision 0 and its period no longer have the same subject, window and terms.")
    }
    const covered: Rating[] = []
    const expected: PeriodResult[] = []
    for (const [revision, { result, watermark }] of stored.entries()) {
      covered.push(now.lastSequence < watermark ? now : await this.rateRows(period, watermark))
      expected.push(nextResult(period, covered[revision].lines, expected, result.closedAt))
      if (!hasOwnDigest(result))
        problems.push(`Revision ${revision} no longer matches its own digest: it was edited.`)
      else if (expected[revision].digest !== result.digest) {
        problems.push(`Revision ${revision} no longer follows from the rows that it covered.`)
      }
    }

    const view = (rating: Rating): View => viewOf(rating.lines, rating.hours.map(unpackHours))
    const lines = compareLines(
      stored.map(({ result, hours }) => viewOf(result.lines, hours)),
      covered.map(view),
      view(now),
    )
    const intact = problems.length === 0
    const recomputedTotal = totalOf(now.lines)
    return {
      periodId: row.id,
      matches: intact && coverSameUsage(now.lines, results[0].lines),
      intact,
      settled: intact && coverSameUsage(now.lines, results[results.length - 1].lines),
      storedTotal: results[0].total,
      recomputedTotal,
      totalDelta: recomputedTotal - results[0].total,
      outstanding: results.reduce((rest, { total }) => rest - total, recomputedTotal),
      lines,
      problems,
    }
  }

  async evidence(periodId: unknown): Promise<AsyncIterable<string>> {
    return evidenceText(this.context, (await this.load(periodId)).stored)
  }

  private async rateRows(period: RatedPeriod, before?: number): Promise<Rating> {
    const { database, sinks } = this.context
    return (await rateFromLog(database.reads, sinks, [period], { before, fromRows: true }))[0]
  }

  private async load(periodId: unknown): Promise<{ row: PeriodRow; stored: StoredResult[] }> {
    const sql = this.context.database.reads
    const period = await requirePeriod(sql, periodId)
    refuseIfErased(period)
    const rows = await sql.query<{ result: PeriodResult; watermark: number; hours: Buffer }>(
      `select document as result, watermark, coalesce(hours, '') as hours
       from usage_result r left join usage_result_state s on s.result_id = r.id where period_id = $1 order by revision`,
      [period.id],
    )
    if (rows.length === 0)
      throw new UsageError("not_allowed", `Period ${period.id} has no result yet: close it first.`)
    return { row: period, stored: rows.map((row) => ({ ...row, hours: splitHours(row.hours) })) }
  }
}
