import { snapshotFacts } from "../../core/digests/digest"
import { CORRECTION_OF } from "../../core/events/event"
import type { Measure, Selection } from "../../core/events/selection"
import { canonicalJson } from "../../core/json"
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../core/time"
import type { Window } from "../../core/time"
import { correct, expectedMeasure, recordSample, sample, select } from "./sample"
import type { SampleEvent } from "./sample"
import { check, same, START } from "./scenario"
import type { Scenario } from "./scenario"

const METERS = { carried_max: "max", carried_latest: "latest", time_weighted: "time_weighted" } as const

const WINDOWS = [
  { from: START - DAY_MS, to: START + 1 },
  { from: START + MINUTE_MS, to: START + DAY_MS + HOUR_MS },
  { from: START + 3 * DAY_MS, to: START + 4 * DAY_MS },
  { from: START + 31 * DAY_MS + 2, to: START + 500 * DAY_MS },
]

/** One subject's selected events up to the window's end, in order, without corrections and what they void. */
function standingOf(events: SampleEvent[], selection: Selection): SampleEvent[] {
  const chosen = select(events, { ...selection, from: 0 })
  const voided = new Set(chosen.map(({ properties }) => properties?.[CORRECTION_OF]))
  return chosen.filter(({ key, properties }) => !voided.has(key) && !properties?.[CORRECTION_OF])
}

/** Each level with the time for which it is held in the window, worked out apart from the module's own code. */
function heldIn(standing: SampleEvent[], { from, to }: Window): { event: SampleEvent; ms: number }[] {
  return standing
    .map((event, index) => ({
      event,
      ms: (standing[index + 1]?.occurredAt ?? to) - Math.max(from, event.occurredAt),
    }))
    .filter(({ event, ms }) => ms > 0 || event.occurredAt >= from)
}

function expectedLevels(events: SampleEvent[], selection: Selection): Measure {
  const subjects = selection.subject ? [selection.subject] : new Set(events.map(({ subject }) => subject))
  const each = [...subjects].map((subject) => standingOf(events, { ...selection, subject }))
  const held = each.flatMap((standing) => heldIn(standing, selection))
  const integral = held.reduce((sum, { event, ms }) => sum + BigInt(event.quantity) * BigInt(ms), 0n)
  const totals = {
    max: { total: BigInt(Math.max(0, ...held.map(({ event }) => event.quantity))) },
    latest: { total: BigInt(standingOf(events, selection).at(-1)?.quantity ?? 0) },
    time_weighted: { total: integral / BigInt(selection.to - selection.from), integral },
  }
  return {
    ...expectedMeasure(events, { ...selection, aggregation: "sum", carry: undefined }),
    ...totals[selection.aggregation as keyof typeof totals],
    openings: each.flatMap((own) => own.findLast(({ occurredAt }) => occurredAt < selection.from) ?? []),
  }
}

function requestOf({ meter, subject, from, to, match }: Selection) {
  return { meter, subject: subject ?? undefined, from: iso(from), to: iso(to), properties: match }
}

async function compareSnapshot(s: Scenario, events: SampleEvent[], selection: Selection): Promise<void> {
  const { sink: _sink, computedAt: _at, ...facts } = await s.aggregate(requestOf(selection))
  same(facts, snapshotFacts(selection, expectedLevels(events, selection)))
}

/** Five days, of which the last two have no events. */
async function compareBreakdown(
  s: Scenario,
  events: SampleEvent[],
  given: Selection,
  by?: "model",
): Promise<void> {
  const selection = { ...given, from: START + MINUTE_MS, to: START + 5 * DAY_MS }
  const { rows } = await s.usage.breakdown({ ...requestOf(selection), interval: "day", groupBy: by })
  const groups = Map.groupBy(events, ({ properties }) =>
    canonicalJson(by ? { [by]: properties?.[by] ?? null } : null),
  )
  const expected = [0, 1, 2, 3, 4].flatMap((day) => {
    const window = { from: Math.max(selection.from, START + day * DAY_MS), to: START + (day + 1) * DAY_MS }
    return [...groups.keys()].sort().flatMap((group) => {
      const { total, eventCount, integral, openings } = expectedLevels(groups.get(group)!, {
        ...selection,
        ...window,
      })
      if (eventCount === 0 && openings!.every(({ quantity }) => quantity === 0)) return []
      const figures = { total: Number(total), eventCount, integral: integral?.toString() }
      return { from: iso(window.from), to: iso(window.to), group: JSON.parse(group) as unknown, ...figures }
    })
  })
  same(rows, expected)
}

export const LEVEL_CHECKS = Object.entries(METERS).map(([meter, aggregation]) =>
  check(
    `carries the levels of a "${aggregation}" meter into any window, before and after corrections`,
    async (s) => {
      const { subject } = s
      const selection: Selection = {
        ...WINDOWS[2],
        meter,
        aggregation,
        carry: true,
        subject,
        match: null,
        except: [],
      }
      const events = sample(meter, subject, 80)
      await recordSample(s, events)
      await compareSnapshot(s, events, selection)

      // The opening level falls back, past a whole instant, to the event before.
      const before = select(events, { ...selection, from: 0 })
      for (const event of before.filter(({ occurredAt }) => occurredAt === before.at(-1)!.occurredAt))
        events.push(await correct(s, event))
      events.push(
        await correct(
          s,
          before.find(({ occurredAt }) => occurredAt > START + HOUR_MS)!,
        ),
      )
      for (const window of WINDOWS) await compareSnapshot(s, events, { ...selection, ...window })
      await compareSnapshot(s, events, { ...selection, ...WINDOWS[1], match: { model: "large" } })
      await compareBreakdown(s, events, selection, "model")

      // A property of their own sets these subjects apart from those of any other run.
      const match = { run: subject }
      const shared = [30, 17, 4].flatMap((count) =>
        sample(meter, `${subject}-${count}`, count).map((event) => ({
          ...event,
          properties: { ...event.properties, ...match },
        })),
      )
      await recordSample(s, shared)
      const ofAll = { ...selection, subject: null, match }
      for (const window of WINDOWS.slice(1, 3)) await compareSnapshot(s, shared, { ...ofAll, ...window })
      await compareBreakdown(s, shared, ofAll)
    },
  ),
)
