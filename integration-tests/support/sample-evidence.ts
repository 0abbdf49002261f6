import { EVIDENCE_FORMAT } from "../../src/core/evidence/format"
import type { EvidenceEvent, EvidenceRecord, EvidenceResult } from "../../src/core/evidence/format"
import type { JsonObject } from "../../src/core/json"
import { keyOf } from "../../src/core/events/key"
import { lineSelections, linesOf } from "../../src/core/rating/rating"
import type { Inputs } from "../../src/core/rating/inputs"
import type { RatedPeriod } from "../../src/core/rating/rating"
import { contains, DAY_MS, iso } from "../../src/core/time"
import { advanceResult, nextResult, periodIdOf } from "../../src/core/rating/result"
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
  /** For results of version 2: the inputs of each revision. */
  inputs: Inputs[] = [],
): EvidenceRecord[] {
  const [from, to] = [Date.UTC(2026, 2), Date.UTC(2026, 3)]
  const opened = { id: periodIdOf(subject, from), subject, from, to, terms }
  const results: EvidenceResult[] = []
  const lastRevision = events.reduce(
    (last, { revision }) => Math.max(last, revision),
    Math.max(0, inputs.length - 1),
  )
  for (let revision = 0; revision <= lastRevision; revision++) {
    const period: RatedPeriod = inputs[0]
      ? { ...opened, version: 2, inputs: inputs[revision] ?? inputs.at(-1) }
      : { ...opened, version: 1 }
    const covered = events.filter((one) => one.revision <= revision)
    const selections = lineSelections(
      period,
      covered.map(({ meter }) => meter),
    )
    const lineOf = ({ meter, properties, occurredAt }: EvidenceEvent): unknown =>
      selections.find(
        (line) =>
          line.meter === meter &&
          contains(line, Date.parse(occurredAt)) &&
          matches(properties, line.match ?? {}),
      )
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
  if (inputs[0]?.advance) {
    const { ms, cycleMs, endsAt } = inputs[0].advance
    const result = advanceResult({ ...opened, to: Date.parse(endsAt) }, { ms, cycleMs }, iso(from))
    results.unshift({ type: "result", result, hours: [] })
  }
  return [
    { type: "header", format: EVIDENCE_FORMAT, version: results[0].result.version, periodId: opened.id },
    ...results,
    ...events,
    { type: "end", results: results.length, events: events.length },
  ]
}

/** A copy that a test may alter. */
export function sampleEvidence(): EvidenceRecord[] {
  return JSON.parse(JSON.stringify(evidenceOf(sampleEvents))) as EvidenceRecord[]
}

/**
 * March as a period of version 2 with every input: cut short in a base paid in advance, after earlier usage of its
 * cycle, with a rate added on the 4th, and adjusted for a late event and then for a changed input alone.
 */
export function sampleEvidenceOfVersion2(): EvidenceRecord[] {
  const added = { meter: "exports", unitAmount: 7, perUnits: 2, from: "2026-03-04T00:00:00.000Z" }
  const terms: FrozenTerms = {
    ...sampleTerms,
    baseTiming: "advance",
    minimumAmount: 4000,
    discountPercent: 12.5,
    rates: [...sampleTerms.rates!, added],
  }
  const cycleMs = 62 * DAY_MS
  const inputsWith = (prior: string): Inputs => ({
    share: { ms: 31 * DAY_MS, cycleMs },
    advance: { ms: 40 * DAY_MS, cycleMs, endsAt: "2026-04-10T00:00:00.000Z", unusedMs: 9 * DAY_MS },
    includedUnits: [null, 700, null],
    prior: { from: "2026-02-07T00:00:00.000Z", totals: ["0", prior, null, null] },
  })
  const events = [event("exports", "02T12:00", 4, null), ...sampleEvents]
  const records = evidenceOf(events, terms, "cus_1", ["500", "500", "900"].map(inputsWith))
  return JSON.parse(JSON.stringify(records)) as EvidenceRecord[]
}
