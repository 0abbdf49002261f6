import { hash } from "node:crypto"
import { z } from "zod"
import type { Measure, Selection } from "../events/selection"
import { canonicalJson } from "../json"
import { instant } from "../output"
import { iso } from "../time"
import type { LevelEvent } from "./level"

const Opening = z.object({ key: z.string(), quantity: z.int(), occurredAt: instant })

/** What a snapshot or a bill's line adds on a meter that carries. */
export const Carried = z.object({
  opening: Opening.nullable()
    .optional()
    .describe("For one subject on a meter that carries: the event that set the level before the window."),
  integral: z
    .string()
    .optional()
    .describe("On a time-weighted meter: the level over time in unit-milliseconds, as decimal text."),
})
export type Carried = z.infer<typeof Carried>

function openingOf({ key, quantity, occurredAt }: LevelEvent): z.infer<typeof Opening> {
  return { key, quantity, occurredAt: iso(occurredAt) }
}

export function carriedFacts(
  { subject }: Pick<Selection, "subject">,
  { openings, integral }: Pick<Measure, "openings" | "integral">,
): Carried {
  return {
    ...(openings && subject !== null && { opening: openings[0] ? openingOf(openings[0]) : null }),
    ...(integral !== undefined && { integral: String(integral) }),
  }
}

/** A snapshot of all subjects would be too long with their opening levels, so its digest covers a hash of them. */
export function openingsHash({ subject }: Selection, { openings }: Measure): { openings?: string } {
  if (!openings || subject !== null) return {}
  const sorted = openings.map(openingOf).sort((left, right) => (left.key < right.key ? -1 : 1))
  return { openings: hash("sha256", canonicalJson(sorted)) }
}
