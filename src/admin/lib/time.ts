export const HOUR_MS = 3_600_000
export const DAY_MS = 24 * HOUR_MS

/** `[from, to)`, as ISO instants. */
export type Span = { from: string; to: string }

export const iso = (instant: number): string => new Date(instant).toISOString()

export const isInstant = (text: string | undefined): text is string => !Number.isNaN(Date.parse(text ?? ""))

export function monthOf(instant: number): Span {
  const date = new Date(instant)
  const start = (offset: number): string => iso(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + offset))
  return { from: start(0), to: start(1) }
}

export function isMonth({ from, to }: Span): boolean {
  const month = monthOf(Date.parse(from))
  return Date.parse(from) === Date.parse(month.from) && Date.parse(to) === Date.parse(month.to)
}

/** The UTC hours or days of `span`, cut off at its ends as the server's breakdown cuts them. */
export function bucketsOf(span: Span, stepMs: number): Span[] {
  const buckets: Span[] = []
  const end = Date.parse(span.to)
  for (let from = Date.parse(span.from); from < end;) {
    const to = Math.min(from - (from % stepMs) + stepMs, end)
    buckets.push({ from: iso(from), to: iso(to) })
    from = to
  }
  return buckets
}

const EVENTS_A_SLICE = 100_000

/** Joins buckets, which are in order, into spans of at most about 100,000 events. */
export function slicesOf(buckets: (Span & { eventCount: number })[]): Span[] {
  const slices: Span[] = []
  let events = Infinity
  for (const { from, to, eventCount } of buckets) {
    if (events + eventCount > EVENTS_A_SLICE) {
      slices.push({ from, to })
      events = 0
    }
    slices[slices.length - 1].to = to
    events += eventCount
  }
  return slices
}
