import type { Aggregation } from "../events/selection"
import type { Window } from "../time"

/** An event on a meter that carries. Its quantity is the level from its instant until the next event's. */
export type LevelEvent = { key: string; quantity: number; occurredAt: number }

/** What the events of a window do to a level, without those that are voided. */
export type Changes = {
  firstAt: number
  last: LevelEvent
  peak: number
  /** The level over time from the first of them to the last, in unit-milliseconds. */
  integral: bigint
}

/** One level in one window: the last event before it, and what happens in it. */
export type Stretch = { opening: LevelEvent | null; changes: Changes | null }

/** `integral` is there for a time-weighted meter, whose `total` is the mean level. */
export type LevelTotal = { total: bigint; integral?: bigint }

const heldUntil = ({ quantity, occurredAt }: LevelEvent, end: number): bigint =>
  BigInt(quantity) * BigInt(end - occurredAt)

/** Events are added in `(occurredAt, key)` order. */
export function withChange(changes: Changes | null, { key, quantity, occurredAt }: LevelEvent): Changes {
  const last = { key, quantity, occurredAt }
  if (!changes) return { firstAt: occurredAt, last, peak: quantity, integral: 0n }
  return {
    firstAt: changes.firstAt,
    last,
    peak: Math.max(changes.peak, quantity),
    integral: changes.integral + heldUntil(changes.last, occurredAt),
  }
}

export function closingOf({ opening, changes }: Stretch): LevelEvent | null {
  return changes?.last ?? opening
}

function integralOf({ opening, changes }: Stretch, { from, to }: Window): bigint {
  const carried = opening ? heldUntil({ ...opening, occurredAt: from }, changes?.firstAt ?? to) : 0n
  return changes ? carried + changes.integral + heldUntil(changes.last, to) : carried
}

/** An opening level that is replaced at the window's first instant was never held in it. */
function peakOf({ opening, changes }: Stretch, { from }: Window): number {
  const isHeld = opening !== null && changes?.firstAt !== from
  return Math.max(isHeld ? opening.quantity : 0, changes?.peak ?? 0)
}

function later(left: LevelEvent | null, right: LevelEvent | null): LevelEvent | null {
  if (!left || !right) return left ?? right
  const order = left.occurredAt - right.occurredAt || (left.key < right.key ? -1 : 1)
  return order < 0 ? right : left
}

/** What a window comes to. With several subjects, each has a level and so a stretch of its own. */
export function levelTotal({ aggregation }: Aggregation, window: Window, stretches: Stretch[]): LevelTotal {
  // The window of a rate that was added too late to apply is empty, and no level is held in it.
  const held = window.from < window.to ? stretches : []
  if (aggregation === "latest")
    return { total: BigInt(held.map(closingOf).reduce(later, null)?.quantity ?? 0) }
  if (aggregation === "max")
    return { total: BigInt(held.reduce((peak, stretch) => Math.max(peak, peakOf(stretch, window)), 0)) }
  const integral = held.reduce((sum, stretch) => sum + integralOf(stretch, window), 0n)
  return { total: integral / BigInt(window.to - window.from || 1), integral }
}
