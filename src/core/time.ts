export const MINUTE_MS = 60_000
export const HOUR_MS = 3_600_000
export const DAY_MS = 86_400_000

/** `[from, to)`, in milliseconds since 1970. */
export type Window = { from: number; to: number }

/** Holds every instant that an event can have. */
export const ALL_TIME: Window = { from: 0, to: Date.UTC(10_000, 0, 1) }

export function iso(instant: number): string {
  return new Date(instant).toISOString()
}

const edgeTexts = new Map<number, string>()

/** As `iso`, for the ends of windows: the same few come again and again, and formatting is slow. */
export function isoOfEdge(instant: number): string {
  if (edgeTexts.size > 10_000) edgeTexts.clear()
  return edgeTexts.get(instant) ?? edgeTexts.set(instant, iso(instant)).get(instant)!
}

export function isoOrNull(instant: number | null): string | null {
  return instant === null ? null : iso(instant)
}

export function contains(window: Window, instant: number): boolean {
  return window.from <= instant && instant < window.to
}

/** The parts of `window` that none of `covered` (in order, not overlapping) touches. */
export function gapsIn(window: Window, covered: Window[]): Window[] {
  const starts = [window.from, ...covered.map((part) => Math.max(part.to, window.from))]
  return starts
    .map((from, index) => ({ from, to: Math.min(covered[index]?.from ?? window.to, window.to) }))
    .filter((gap) => gap.from < gap.to)
}
