import { EVIDENCE_FORMAT } from "../../src/core/evidence/format"
import type { EvidenceEvent, EvidenceRecord, EvidenceResult } from "../../src/core/evidence/format"
import type { JsonObject } from "../../src/core/json"
import { keyOf } from "../../src/core/events/key"
import { lineSelections, linesOf } from "../../src/core/rating/rating"
import { nextResult, periodIdOf } from "../../src/core/rating/result"
import { matches } from "../../src/core/events/selection"
import { Tally } from "../../src/core/digests/tally"
import type { FrozenTerms } from "../../src/core/rating/terms"

const sampleTerms: FrozenTerms = {
  currency: "usd",
  baseAmount: 1000,
  rates: [
    { meter: "tokens", where: { model: "large" }, unitAmount: 15, perUnits: 1000 },
    { meter: "tokens", unitAmount: 2, perUnits: 1000, includedUnits: 500 },
    { meter: "seats", unitAmount: 500, perUnits: 1 },
  ],
  meters: { seats: { aggregation: "max" } },
}

function event(
  meter: string,
  day: string,
  quantity: number,
  properties: JsonObject | null,
  revision = 0,
): EvidenceEvent {
  const key = keyOf("explicit", meter, "cus_1", day)
  const source = properties && "gateway"
  return {
    type: "event",
    key,
    meter,
    quantity,
    occurredAt: `2026-03-${day}:00.000Z`,
    source,
    properties,
    revision,
  }
}

export const sampleEvents = [
  event("exports", "05T12:00", 1, null),
  event("seats", "01T00:00", 3, null),
  event("seats", "20T00:00", 2, null),
  event("tokens", "02T09:15", 3000, { model: "large" }),
  event("tokens", "02T09:16", 1500, { model: "small" }),
  event("tokens", "09T10:30", 2000, { model: "large" }, 1),
]

/** The records of March 2026 for these events, made without a database. */
export function evidenceOf(
  events: EvidenceEvent[],
  terms = sampleTerms,
  subject = "cus_1",
): EvidenceRecord[] {
  const [from, to] = [Date.UTC(2026, 2), Date.UTC(2026, 3)]
  const period = { id: periodIdOf(subject, from), subject, from, to, version: 1 as const, terms }
  const results: EvidenceResult[] = []
  const lastRevision = events.reduce((last, { revision }) => Math.max(last, revision), 0)
  for (let revision = 0; revision <= lastRevision; revision++) {
    const covered = events.filter((one) => one.revision <= revision)
    const selections = lineSelections(
      period,
      covered.map(({ meter }) => meter),
    )
    const lineOf = ({ meter, properties }: EvidenceEvent): unknown =>
      selections.find((line) => line.meter === meter && matches(properties, line.match ?? {}))
    const measures = selections.map((line) => {
      const tally = new Tally(line)
      for (const one of covered)
        if (lineOf(one) === line) tally.add({ ...one, occurredAt: Date.parse(one.occurredAt) })
      return tally.finish()
    })
    const earlier = results.map(({ result }) => result)
    const result = nextResult(
      period,
      linesOf(period, selections, measures),
      earlier,
      `2026-04-0${revision + 1}T00:01:00.000Z`,
    )
    const billed = measures.filter(
      ({ eventCount }, index) => eventCount > 0 || selections[index].rate !== null,
    )
    results.push({ type: "result", result, hours: billed.map(({ hours }) => hours) })
  }
  return [
    { type: "header", format: EVIDENCE_FORMAT, version: 1, periodId: period.id },
    ...results,
    ...events,
    { type: "end", results: results.length, events: events.length },
  ]
}

/** A copy that a test may alter. */
export function sampleEvidence(): EvidenceRecord[] {
  return JSON.parse(JSON.stringify(evidenceOf(sampleEvents))) as EvidenceRecord[]
}
