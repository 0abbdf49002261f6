import { messageOf } from "../errors"
import { advanceDifferences } from "./advance"
import { CutTotals } from "./cut-totals"
import { resultDifferences } from "./differences"
import type { EvidenceEnd, EvidenceEvent, EvidenceHeader, EvidenceRecord, EvidenceResult } from "./format"
import { parseRecord } from "./records"
import { hasLine, lineSelections, linesOf } from "../rating/rating"
import type { LineSelection, RatedPeriod } from "../rating/rating"
import { IN_ADVANCE, nextResult, periodIdOf, periodOf, usageLines } from "../rating/result"
import type { PeriodResult } from "../rating/result"
import { matches } from "../events/selection"
import { leafOf, Tally } from "../digests/tally"
import type { TalliedEvent } from "../digests/tally"
import type { LevelEvent } from "../levels/level"
import { contains } from "../time"

export type EvidenceReport = {
  ok: boolean
  /** One sentence each. They quote the file, so they may hold any character. */
  problems: string[]
  /** As the file states them: to be trusted only when `ok`. */
  results: PeriodResult[]
  eventCount: number
}

const MAX_BAD_LINES = 20

function selects(selection: LineSelection, { properties, occurredAt }: TalliedEvent): boolean {
  const { match, except } = selection
  return (
    contains(selection, occurredAt) &&
    (!match || matches(properties, match)) &&
    !except.some((filter) => matches(properties, filter))
  )
}

const selectionId = ({ rate, from, meter }: LineSelection): string => `${rate}:${from}:${meter}`

/** The file's events begin with its period, so a level that is carried in is the one that the result states. */
function statedOpening(result: PeriodResult, selection: LineSelection): LevelEvent | null {
  if (!selection.carry) return null
  const { opening } =
    usageLines(result.lines).find(
      ({ meter, rate, from = result.from }) =>
        meter === selection.meter && rate === selection.rate && Date.parse(from) === selection.from,
    ) ?? {}
  const event = opening && { ...opening, occurredAt: Date.parse(opening.occurredAt) }
  return event && event.occurredAt < selection.from ? event : null
}

function inOrder(previous: EvidenceEvent, event: EvidenceEvent): boolean {
  if (previous.meter !== event.meter) return previous.meter < event.meter
  return previous.occurredAt === event.occurredAt
    ? previous.key < event.key
    : previous.occurredAt < event.occurredAt
}

/** Takes a file's records in turn, and throws on one that does not belong where it stands. */
class Replay {
  header: EvidenceHeader | null = null
  end: EvidenceEnd | null = null
  eventCount = 0
  private advance: EvidenceResult | null = null
  /** The close and its adjustments. */
  private readonly stated: EvidenceResult[] = []
  /** For each of them that was offered credits. */
  private readonly cutTotals: (CutTotals | undefined)[] = []
  private period: RatedPeriod | null = null
  private previous: EvidenceEvent | null = null
  private readonly meters: string[] = []
  private linesOfMeter: { selection: LineSelection; tallies: Tally[] }[] = []
  /** By line, one for each revision. */
  private readonly tallies = new Map<string, Tally[]>()

  take(record: EvidenceRecord): void {
    if (this.end) throw new Error("it comes after the end of the evidence")
    if ((record.type === "header") !== (this.header === null))
      throw new Error("the header must come first, once")
    if (record.type === "header") this.header = record
    else if (record.type === "result") this.takeResult(record)
    else if (record.type === "event") this.takeEvent(record)
    else this.end = record
  }

  get results(): PeriodResult[] {
    return [...(this.advance ? [this.advance] : []), ...this.stated].map(({ result }) => result)
  }

  differences(): string[] {
    const { header, advance, period, end, results, eventCount } = this
    if (results.length === 0) return ["The file holds no result."]
    const found = [
      ...(advance ? advanceDifferences(advance, this.stated[0]?.result) : []),
      ...(period ? this.usageDifferences(period) : []),
    ]
    const isOfHeader = ({ periodId, subject, from, version }: PeriodResult): boolean =>
      periodId === header!.periodId &&
      periodId === periodIdOf(subject, Date.parse(from)) &&
      version === header!.version
    if (!results.every(isOfHeader)) found.push("The header and the results do not name the same period.")
    if (end?.results !== results.length || end.events !== eventCount) {
      found.push(
        `The last line counts ${end?.results} results and ${end?.events} events, but the file has ${results.length} and ${eventCount}.`,
      )
    }
    return found
  }

  private usageDifferences(closed: RatedPeriod): string[] {
    const selections = lineSelections(closed, this.meters)
    const earlier: PeriodResult[] = []
    return this.stated.flatMap((record, revision) => {
      const measures = selections.map((line) =>
        (this.tallies.get(selectionId(line))?.[revision] ?? new Tally(line)).finish(
          statedOpening(record.result, line),
        ),
      )
      // The window and the terms are those of the close. Each result has inputs of its own.
      const stated = closed.inputs ? { ...closed, inputs: record.result.inputs ?? closed.inputs } : closed
      const period = this.cutTotals[revision]?.appliedTo(stated) ?? stated
      const result = nextResult(
        period,
        linesOf(period, selections, measures),
        earlier,
        record.result.closedAt,
      )
      const hours = measures
        .filter((measure, index) => hasLine(selections[index], measure))
        .map((measure) => measure.hours)
      earlier.push(result)
      return resultDifferences(record, { type: "result", result, hours })
    })
  }

  private takeResult(record: EvidenceResult): void {
    if (this.eventCount > 0) throw new Error("a result comes after events")
    if (record.result.revision === IN_ADVANCE && !this.advance && !this.period) {
      this.advance = record
      return
    }
    this.period ??= periodOf(record.result)
    this.stated.push(record)
    const offers = record.result.inputs?.credits?.offers
    this.cutTotals.push(offers && new CutTotals(this.period, offers))
  }

  private takeEvent(record: EvidenceEvent): void {
    const { period, previous } = this
    const { key, meter, quantity, source, properties, revision } = record
    const event = { key, quantity, source, properties, occurredAt: Date.parse(record.occurredAt) }
    const refuse = (why: string): Error => new Error(`the ${meter} event at ${record.occurredAt} ${why}`)
    this.eventCount++
    if (!period || revision >= this.stated.length)
      throw refuse(`belongs to result ${revision}, which is missing`)
    if (!contains(period, event.occurredAt)) throw refuse("is outside the period")
    if (previous && !inOrder(previous, record))
      throw refuse(previous.key === key ? "is repeated" : "is out of order")
    if (meter !== previous?.meter) this.startMeter(period, meter)
    this.previous = record

    const { selection: line, tallies } = this.linesOfMeter.find(({ selection }) => selects(selection, event))!
    const leaf = leafOf(event)
    for (let covering = revision; covering < tallies.length; covering++) {
      tallies[covering].add(event, leaf)
      if (line.rate !== null) this.cutTotals[covering]?.add(line.rate, event)
    }
  }

  private startMeter(period: RatedPeriod, meter: string): void {
    this.meters.push(meter)
    this.linesOfMeter = lineSelections(period, [meter])
      .filter((selection) => selection.meter === meter)
      .map((selection) => ({ selection, tallies: this.stated.map(() => new Tally(selection)) }))
    for (const { selection, tallies } of this.linesOfMeter) this.tallies.set(selectionId(selection), tallies)
  }
}

/** Derives every result of an evidence file again from its events, and says where the file disagrees. */
export async function verifyEvidence(
  lines: AsyncIterable<string> | Iterable<string>,
): Promise<EvidenceReport> {
  const replay = new Replay()
  const problems: string[] = []
  const report = (...more: string[]): EvidenceReport => ({
    ok: problems.length + more.length === 0,
    problems: [...problems, ...more],
    results: replay.results,
    eventCount: replay.eventCount,
  })

  let number = 0
  for await (const line of lines) {
    number++
    // Trimming also takes off a byte order mark and a carriage return.
    const text = line.trim()
    if (text === "") continue
    try {
      replay.take(parseRecord(text))
    } catch (error) {
      const why = error instanceof SyntaxError ? "it is not complete JSON" : messageOf(error)
      if (replay.header === null) return report(`This is not an evidence file. Line ${number}: ${why}.`)
      problems.push(`Line ${number} of the file: ${why}.`)
      if (problems.length === MAX_BAD_LINES) return report("The rest of the file was not read.")
    }
  }

  if (replay.header === null) return report("The file is empty.")
  if (!replay.end)
    return report(`The file is truncated: it stops at line ${number}, before its end. Download it again.`)
  try {
    return report(...replay.differences())
  } catch (error) {
    return report(`The results cannot be computed from this file: ${messageOf(error)}`)
  }
}
