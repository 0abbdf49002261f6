import assert from "node:assert/strict"
import { snapshotFacts } from "../../core/digests/digest"
import type { PropertyFilter } from "../../core/input"
import { canonicalJson } from "../../core/json"
import { SUM } from "../../core/events/selection"
import type { Selection } from "../../core/events/selection"
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../core/time"
import {
  AWKWARD_NAME,
  AWKWARD_VALUES,
  correct,
  expectedMeasure,
  recordSample,
  sample,
  select,
} from "./sample"
import type { SampleEvent } from "./sample"
import { at, check, same, START, YEAR } from "./scenario"
import type { Scenario } from "./scenario"

const WHOLE = { from: START, to: Date.parse(YEAR.to) }
const WINDOWS = [
  WHOLE,
  { from: START + 1, to: START + MINUTE_MS },
  { from: START + MINUTE_MS - 1, to: START + DAY_MS + HOUR_MS },
  { from: START + 2 * DAY_MS + HOUR_MS, to: START + 3 * DAY_MS },
]

function selectionOf({ subject }: Scenario, given: Partial<Selection> = {}): Selection {
  const property = given.aggregation === "unique" ? "user" : undefined
  return { ...WHOLE, ...SUM, meter: "sum", subject, match: null, except: [], property, ...given }
}

async function compareSnapshot(s: Scenario, events: SampleEvent[], selection: Selection): Promise<void> {
  const { meter, subject, from, to, match } = selection
  const snapshot = await s.aggregate({
    meter,
    subject: subject ?? undefined,
    from: iso(from),
    to: iso(to),
    properties: match,
  })
  const { sink, computedAt } = snapshot
  same(snapshot, { ...snapshotFacts(selection, expectedMeasure(events, selection)), sink, computedAt })
}

async function compareBreakdown(s: Scenario, events: SampleEvent[], selection: Selection): Promise<void> {
  const { meter, subject } = selection
  const groupBy = ["subject", "user", AWKWARD_NAME]
  const request = {
    meter,
    subject: subject ?? undefined,
    ...YEAR,
    interval: "month",
    timeZone: "Asia/Kathmandu",
  } as const
  const { rows } = await s.usage.breakdown({ ...request, groupBy })
  const groupOf = ({ subject, properties }: SampleEvent): string =>
    canonicalJson({
      subject,
      user: properties?.user ?? null,
      [AWKWARD_NAME]: properties?.[AWKWARD_NAME] ?? null,
    })
  const groups = events.map(groupOf)
  for (const { from, to, group, total, eventCount } of rows) {
    const own = events.filter((_, index) => groups[index] === canonicalJson(group))
    const expected = expectedMeasure(own, { ...selection, from: Date.parse(from), to: Date.parse(to) })
    same(
      [total, eventCount],
      [Number(expected.total), expected.eventCount],
      `${from} ${canonicalJson(group)}`,
    )
  }
  same(new Set(rows.map(({ from, group }) => from + canonicalJson(group))).size, rows.length, "distinct rows")
  same(
    rows.reduce((sum, row) => sum + row.eventCount, 0),
    select(events, selection).length,
    "events in rows",
  )
}

export const READING_CHECKS = [
  ...(["sum", "max", "latest", "unique"] as const).map((aggregation) =>
    check(
      `gives the totals, digests and breakdown of a "${aggregation}" meter, before and after corrections`,
      async (s) => {
        const events = sample(aggregation, s.subject, 200)
        const selection = selectionOf(s, { meter: aggregation, aggregation })
        await recordSample(s, events)
        await compareSnapshot(s, events, selection)

        const last = select(events, selection).at(-1)!
        const rare = {
          ...last,
          key: last.key.replace(/_..../, "_ffff"),
          quantity: 2 ** 40,
          properties: { user: "rare" },
        }
        await recordSample(s, [rare, events[0]])
        events.push(rare)
        await compareSnapshot(s, events, selection)
        events.push(await correct(s, rare), await correct(s, events[0]))
        await s.usage.runUpkeep()
        for (const window of WINDOWS) await compareSnapshot(s, events, { ...selection, ...window })
        await compareSnapshot(s, events, { ...selection, match: { model: "large" } })
        await compareBreakdown(s, events, selection)
      },
    ),
  ),

  check("filters on properties that are equal in type and value", async (s) => {
    // Each holds the text of a filter below, and must not match it.
    const lookalikes = [{ inner: { user: "a" } }, { 'x"user': "a" }, { a: ":", b: 1 }]
    const events = sample("sum", s.subject, 400).map((event, index) => ({
      ...event,
      properties: lookalikes[index] ?? event.properties,
    }))
    await recordSample(s, events)
    const filters: PropertyFilter[] = [
      ...AWKWARD_VALUES.map((user) => ({ user })),
      { [AWKWARD_NAME]: "a" },
      { model: "large", user: 1 },
      { absent: null },
      { ":": "," },
    ]
    for (const match of filters) await compareSnapshot(s, events, selectionOf(s, { match }))
  }),

  check("reads all subjects, hashed in the order of their bytes", async (s) => {
    const meter = s.subject
    const events = ["a", "B", "a b", "é", "\uff5e", "😀"].flatMap((subject) => sample(meter, subject, 20))
    await recordSample(s, events)
    const selection = selectionOf(s, { meter, subject: null })
    for (const window of WINDOWS) await compareSnapshot(s, events, { ...selection, ...window })
    await compareBreakdown(s, events, selection)
    const listed = await s.events({ meter, subject: undefined, limit: 17 })
    same(
      listed.map(({ key }) => key),
      select(events, selection).map(({ key }) => key),
    )
  }),

  check("pages in the order of instant and key, with no event twice or left out", async (s) => {
    const events = sample("sum", s.subject, 120)
    await recordSample(s, events)
    for (const match of [null, { model: "small" }]) {
      const listed = await s.events({ limit: 13, properties: match })
      same(
        listed.map(({ key }) => key),
        select(events, selectionOf(s, { match })).map(({ key }) => key),
      )
    }
  }),

  check("pages from the newest event back, in the reverse of that order", async (s) => {
    await recordSample(s, sample("sum", s.subject, 60))
    const keys: string[] = []
    let cursor: string | null = null
    do {
      const page = await s.usage.searchEvents({
        meter: "sum",
        subject: s.subject,
        ...YEAR,
        limit: 13,
        cursor,
      })
      keys.push(...page.events.map(({ key }) => key))
      cursor = page.nextCursor
    } while (cursor)
    same(keys, (await s.events()).map(({ key }) => key).reverse())
  }),

  check("adds beyond 64 bits without wrapping around", async (s) => {
    // Together 2^64, which a 64-bit sum takes for zero.
    await s.record(Array.from({ length: 4096 }, (_, index) => ({ quantity: 2 ** 52, occurredAt: at(index) })))
    await assert.rejects(s.aggregate(), /total/)
    await assert.rejects(s.usage.breakdown({ meter: "sum", subject: s.subject, ...YEAR }), /total/)
  }),
]
