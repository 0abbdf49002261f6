import { hash } from "node:crypto"
import { CORRECTION_OF } from "../../core/events/event"
import { keyOf } from "../../core/events/key"
import { matches } from "../../core/events/selection"
import type { Measure, Selection } from "../../core/events/selection"
import { Tally } from "../../core/digests/tally"
import type { TalliedEvent } from "../../core/digests/tally"
import { contains, DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../core/time"
import type { Scenario } from "./scenario"
import { START } from "./scenario"

export type SampleEvent = TalliedEvent & { meter: string; subject: string }

/** Values that a database is tempted to confuse, rewrite or misquote. */
export const AWKWARD_VALUES = [
  ...[
    1,
    "1",
    1.5,
    1e20,
    1e21,
    1e-7,
    -1,
    10,
    true,
    "true",
    null,
    "null",
    "",
    "a",
    "A",
    "a ",
    "é",
    "e\u0301",
    "😀",
  ],
  ...['it\'s \\ "quoted"', "line\nbreak\t\x1f", '{"user":1},', "%_{x:String}$1?;--", "\u2028"],
]

export const AWKWARD_NAME = 'it\'s "a\\b".c'

const OFFSETS = [
  0,
  1,
  255,
  256,
  MINUTE_MS - 1,
  MINUTE_MS,
  HOUR_MS - 1,
  HOUR_MS,
  DAY_MS,
  31 * DAY_MS,
  200 * DAY_MS,
]
const NESTED = [{ user: 1, model: "large" }, [1, { user: "a" }], {}]

/** Events that share instants, lie on the edges of minutes and hours, and have every kind of property. */
export function sample(meter: string, subject: string, count: number): SampleEvent[] {
  return Array.from({ length: count }, (_, index) => {
    const dice = hash("sha256", String(index), "buffer")
    const pick = <Item>(die: number, items: Item[]): Item => items[dice[die] % items.length]
    const properties = {
      ...(dice[0] < 200 && { user: pick(1, [...AWKWARD_VALUES, ...NESTED]) }),
      ...(dice[2] < 128 && { model: pick(3, ["large", "small"]) }),
      ...(dice[4] < 64 && { [AWKWARD_NAME]: pick(5, AWKWARD_VALUES) }),
    }
    return {
      // Some end in zero bytes, which a fixed-width column may take for padding.
      key: keyOf("explicit", meter, subject, index).replace(/....$/, (end) => (dice[6] < 64 ? "0000" : end)),
      meter,
      subject,
      quantity: pick(7, [0, 1, 256, 2 ** 32, dice[8]]),
      occurredAt: START + pick(9, OFFSETS) + pick(10, OFFSETS),
      source: pick(11, [null, "api", "it's \\ 😀"]),
      properties: Object.keys(properties).length > 0 ? properties : null,
    }
  })
}

export async function recordSample(scenario: Scenario, events: SampleEvent[]): Promise<void> {
  const inputs = events.map((event) => ({ ...event, occurredAt: iso(event.occurredAt) }))
  const half = Math.ceil(inputs.length / 2)
  await scenario.record(inputs.slice(0, half))
  await scenario.record(inputs.slice(half), scenario.other)
}

/** Takes an event back, and returns the event that this adds to the log. */
export async function correct({ usage }: Scenario, event: SampleEvent): Promise<SampleEvent> {
  const { key } = await usage.correct({ key: event.key })
  return {
    ...event,
    key,
    quantity: 0 - event.quantity,
    properties: { ...event.properties, [CORRECTION_OF]: event.key },
  }
}

export function select(
  events: SampleEvent[],
  selection: Omit<Selection, "aggregation" | "except">,
): SampleEvent[] {
  return events
    .filter(({ subject }) => selection.subject === null || subject === selection.subject)
    .filter(
      (event) => contains(selection, event.occurredAt) && matches(event.properties, selection.match ?? {}),
    )
    .sort((left, right) => left.occurredAt - right.occurredAt || (left.key < right.key ? -1 : 1))
}

/** What the events come to, worked out by the code that verifies evidence. */
export function expectedMeasure(events: SampleEvent[], selection: Selection): Measure {
  const tally = new Tally(selection)
  const chosen = select(events, selection)
  for (const event of chosen) tally.add(event)
  const measure = tally.finish()
  if (selection.subject !== null) return measure

  const roots = [...new Set(chosen.map(({ subject }) => subject))].map((subject) => {
    const { root } = expectedMeasure(events, { ...selection, subject })
    return Buffer.concat([Buffer.from(`${subject}\x1f`), Buffer.from(root, "hex")])
  })
  return { ...measure, root: hash("sha256", Buffer.concat(roots.sort(Buffer.compare))) }
}
