import type { LineFigures, LineVerification, PeriodVerification } from "../../../contracts/periods"
import { differingHours, unpackHours } from "../../../core/digests/digest"
import type { HourHashes } from "../../../core/digests/digest"
import { UsageError } from "../../../core/errors"
import { takesAsPaid } from "../../../core/evidence/advance"
import { resultSchema } from "../../../core/evidence/records"
import { canonicalJson } from "../../../core/json"
import { lineId, totalOf } from "../../../core/rating/rating"
import type { Line, RatedPeriod, UsageLine } from "../../../core/rating/rating"
import {
  hasOwnDigest,
  IN_ADVANCE,
  isUpToDate,
  nextResult,
  periodOf,
  usageLines,
} from "../../../core/rating/result"
import type { PeriodResult } from "../../../core/rating/result"
import type { Context } from "../context"
import { withCutsMeasured } from "../credits/bill-credits"
import { StatementError } from "../database/driver"
import type { CatchUp } from "../ingest/catch-up"
import { withPriorUsage } from "../periods/prior-usage"
import { storedResultsOf } from "../periods/results"
import type { StoredResult } from "../periods/results"
import { refuseIfErased, requirePeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { evidenceText } from "./evidence"
import { rateFromLog } from "./rate-from-log"
import type { Rating } from "./rate-from-log"
import { ratePeriods, withTerms } from "./rate-periods"
import type { PeriodRating } from "./rate-periods"

// What Postgres says of text that it cannot read as JSON.
const NOT_JSON = ["22P02", "22P05"]

// A stored result may have been edited into any JSON at all.
const isUnedited = (result: PeriodResult): boolean =>
  resultSchema.safeParse(result).success && hasOwnDigest(result)
const storedLines = (result: PeriodResult): Line[] =>
  resultSchema.shape.lines.safeParse(result?.lines).success ? result.lines : []
const storedTotal = (result: PeriodResult): number =>
  typeof result?.total === "number" && Math.abs(result.total) <= Number.MAX_SAFE_INTEGER ? result.total : NaN

function totals(
  stored: StoredResult[],
  recomputedTotal: number,
): Pick<PeriodVerification, "storedTotal" | "recomputedTotal" | "totalDelta" | "outstanding"> {
  const billed = stored.map(({ result }) => storedTotal(result))
  return {
    storedTotal: billed[0],
    recomputedTotal,
    totalDelta: recomputedTotal - billed[0],
    outstanding: billed.reduce((rest, total) => rest - total, recomputedTotal),
  }
}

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

const notClosed = ({ id }: PeriodRow): UsageError =>
  new UsageError("not_allowed", `Period ${id} has no result yet: close it first.`)

function advanceProblems(advance: StoredResult | undefined, closing: PeriodResult): string[] {
  if (!advance) return []
  if (!isUnedited(advance.result))
    return ["The base in advance no longer matches its own digest: it was edited."]
  const agrees = !isUnedited(closing) || takesAsPaid(closing, advance.result)
  return agrees ? [] : ["Revision 0 does not take the base in advance as it was billed."]
}

/** What is fixed once a period has ended. Its other inputs may change from one result to the next. */
function fixedPartOf({ inputs, ...period }: RatedPeriod): string {
  const { share, advance, includedUnits, included, prior } = inputs ?? {}
  return canonicalJson({ ...period, share, advance, includedUnits, included, priorFrom: prior?.from })
}

/** Checks a closed period against its rows, here or by whoever is given its evidence. */
export class Audit {
  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
  ) {}

  async verify(periodId: unknown): Promise<PeriodVerification> {
    const { row, stored: all } = await this.load(periodId)
    const advance = all.find(({ revision }) => revision === IN_ADVANCE)
    const stored = all.filter((one) => one !== advance)
    if (stored.length === 0) throw notClosed(row)
    await this.catchUp.beforeRead({ subject: row.subject })
    try {
      return await this.compareWithLog(row, stored, advanceProblems(advance, stored[0].result))
    } catch (error) {
      if (!(error instanceof StatementError && NOT_JSON.includes(error.sqlState))) throw error
      return {
        periodId: row.id,
        matches: false,
        intact: false,
        settled: false,
        ...totals(stored, NaN),
        lines: [],
        problems: [
          "An event was altered: its properties are no longer JSON, so the period cannot be priced.",
        ],
      }
    }
  }

  async evidence(periodId: unknown): Promise<AsyncIterable<string>> {
    return evidenceText(this.context, (await this.load(periodId)).stored)
  }

  private async compareWithLog(
    row: PeriodRow,
    stored: StoredResult[],
    problems: string[],
  ): Promise<PeriodVerification> {
    const { context } = this
    const results = stored.map(({ result }) => result)
    const opened = withTerms(context.plans.lastRead, row)
    // An edited result is no guide to its own window and terms.
    const period = isUnedited(results[0]) ? { ...periodOf(results[0]), id: row.id } : opened
    const [now] = await ratePeriods(context, context.database.reads, [period], { fromRows: true })

    if (fixedPartOf(period) !== fixedPartOf(opened)) {
      problems.push("Revision 0 and its period no longer have the same subject, window and terms.")
    }
    const covered: PeriodRating[] = []
    const expected: PeriodResult[] = []
    for (const [revision, { result, watermark, arrivalSum }] of stored.entries()) {
      const inputs = period.inputs && isUnedited(result) && result.inputs
      const stated: RatedPeriod = inputs ? { ...period, version: 2, inputs } : period
      if (fixedPartOf(stated) !== fixedPartOf(period))
        problems.push(`Revision ${revision} was rated on another share of the cycle than revision 0.`)
      covered.push(await this.rateCovered(stated, watermark, now))
      expected.push(nextResult(covered[revision].period, covered[revision].lines, expected, result?.closedAt))
      if (!isUnedited(result))
        problems.push(`Revision ${revision} no longer matches its own digest: it was edited.`)
      else if (expected[revision].digest !== result.digest) {
        problems.push(`Revision ${revision} no longer follows from the rows that it covered.`)
      } else if (covered[revision].arrivalSum !== arrivalSum) {
        problems.push(`Revision ${revision} covers an event whose time or order of arrival was changed.`)
      }
    }

    const view = (rating: Rating): View => viewOf(rating.lines, rating.hours.map(unpackHours))
    const lines = compareLines(
      stored.map(({ result, hours }) => viewOf(storedLines(result), hours)),
      covered.map(view),
      view(now),
    )
    const intact = problems.length === 0
    return {
      periodId: row.id,
      matches: intact && isUpToDate(results.slice(0, 1), now.period, now.lines),
      intact,
      settled: intact && isUpToDate(results, now.period, now.lines),
      ...totals(stored, totalOf(now.lines)),
      lines,
      problems,
    }
  }

  /** Rates the rows below a result's watermark with its own inputs, after measuring again those that the log gives. */
  private async rateCovered(stated: RatedPeriod, before: number, now: PeriodRating): Promise<PeriodRating> {
    const { database, log } = this.context
    const source = { before, fromRows: true }
    const [withPrior] = await withPriorUsage(database.reads, log, [stated], source)
    const period = await withCutsMeasured(this.context, database.reads, withPrior, source)
    // A later event can change an opening level and yet lie in no line.
    const isWhole = now.lastSequence < before && !usageLines(now.lines).some(({ carry }) => carry)
    if (isWhole && canonicalJson(period) === canonicalJson(now.period)) return now
    return { ...(await rateFromLog(database.reads, log, [period], source))[0], period }
  }

  private async load(periodId: unknown): Promise<{ row: PeriodRow; stored: StoredResult[] }> {
    const sql = this.context.database.reads
    const period = await requirePeriod(sql, periodId)
    refuseIfErased(period)
    const stored = await storedResultsOf(sql, period.id)
    if (stored.length === 0) throw notClosed(period)
    return { row: period, stored }
  }
}
