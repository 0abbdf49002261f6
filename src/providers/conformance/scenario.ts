import assert from "node:assert/strict"
import { randomUUID } from "node:crypto"
import type { UsageEventInput } from "../../core/events/event"
import { canonicalJson } from "../../core/json"
import type { FoundEventPage, SearchEventsInput } from "../../contracts/event-search"
import type * as Periods from "../../contracts/periods"
import type * as Reading from "../../contracts/reading"
import type * as Recording from "../../contracts/recording"
import type { PeriodResult } from "../../core/rating/result"
import { iso } from "../../core/time"

/** The part of the usage module's service that the checks call. */
export interface Usage {
  record(events: UsageEventInput[], options: Recording.RecordOptions): Promise<Recording.RecordResult>
  correct(input: Recording.CorrectInput): Promise<Recording.Correction>
  aggregate(input: Reading.AggregateInput): Promise<Reading.UsageSnapshot>
  listEvents(input: Reading.ListEventsInput): Promise<Reading.EventPage>
  searchEvents(input: SearchEventsInput): Promise<FoundEventPage>
  breakdown(input: Reading.BreakdownInput): Promise<Reading.Breakdown>
  closePeriod(input: Periods.ClosePeriodInput): Promise<Periods.ClosedPeriod>
  verifyPeriod(periodId: string): Promise<Periods.PeriodVerification>
  adjustPeriod(periodId: string): Promise<PeriodResult | null>
  exportEvidence(periodId: string): Promise<AsyncIterable<string>>
  getPeriod(periodId: string): Promise<Periods.PeriodDetails>
  runBilling(): Promise<Periods.BillingRun>
  runUpkeep(): Promise<void>
  clearHistory(input: Recording.ClearHistoryInput): Promise<Recording.ClearedHistory>
  eraseSubject(input: Recording.SubjectInput): Promise<Periods.ErasedSubject>
}

export type ConformanceCheck = {
  name: string
  /** Takes two instances of the module on one database, to stand for two processes. One will do for both. */
  run(usage: Usage, other?: Usage): Promise<void>
}

/** The module's options for the checks. Add `providers` and `sink`. */
export const conformanceOptions = {
  meters: {
    max: { aggregation: "max" as const },
    latest: { aggregation: "latest" as const },
    unique: { aggregation: "unique" as const, property: "user" },
    carried_max: { aggregation: "max" as const, carry: true },
    carried_latest: { aggregation: "latest" as const, carry: true },
    time_weighted: { aggregation: "time_weighted" as const },
  },
  billing: {
    currency: "usd",
    closeDelayMs: 0,
    rates: [
      { meter: "sum", unitAmount: 10, where: { model: "large" } },
      { meter: "sum", unitAmount: 1 },
    ],
  },
}

export const START = Date.UTC(2024, 0, 1)
export const YEAR = { from: iso(START), to: "2025-01-01T00:00:00.000Z" }
export const at = (offsetMs: number): string => iso(START + offsetMs)

/** One check's own subject, so that checks can share a database. */
export class Scenario {
  readonly subject = randomUUID()

  constructor(
    readonly usage: Usage,
    readonly other: Usage,
  ) {}

  record(events: Partial<UsageEventInput>[], by = this.usage): Promise<Recording.RecordResult> {
    const defaults = { meter: "sum", subject: this.subject, quantity: 1, occurredAt: at(0) }
    return by.record(
      events.map((event) => ({ ...defaults, ...event })),
      { wait: true },
    )
  }

  aggregate(input: Partial<Reading.AggregateInput> = {}): Promise<Reading.UsageSnapshot> {
    return this.other.aggregate({ meter: "sum", subject: this.subject, ...YEAR, ...input })
  }

  async events(input: Partial<Reading.ListEventsInput> = {}): Promise<Reading.UsageEvent[]> {
    const events: Reading.UsageEvent[] = []
    let cursor: string | null = null
    do {
      const page = await this.other.listEvents({
        meter: "sum",
        subject: this.subject,
        ...YEAR,
        ...input,
        cursor,
      })
      events.push(...page.events)
      cursor = page.nextCursor
    } while (cursor)
    return events
  }
}

export function check(name: string, body: (scenario: Scenario) => Promise<void>): ConformanceCheck {
  return { name, run: (usage, other = usage) => body(new Scenario(usage, other)) }
}

/** Equal as JSON: in a test runner's sandbox, equal objects may have different prototypes. */
export function same(actual: unknown, expected: unknown, what?: string): void {
  const [left, right] = [actual, expected].map((value): unknown => JSON.parse(canonicalJson(value)))
  assert.deepEqual({ [what ?? "value"]: left }, { [what ?? "value"]: right })
}
