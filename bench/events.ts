import type { PlainEvent } from "./baseline"

export const MONTH = { from: "2026-03-01T00:00:00.000Z", to: "2026-04-01T00:00:00.000Z" }
const START = Date.parse(MONTH.from)
const LENGTH = Date.parse(MONTH.to) - START

/** A fixed scramble of `index` into [0, 1). */
export function scattered(index: number, salt: number): number {
  let mixed = Math.imul(index + salt * 0x9e3779b1, 0x85ebca6b)
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35)
  return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32
}

export type Shape = {
  subjects: number
  /** By default events arrive in order, 100 a second. */
  instant?: (index: number) => number
  /** Moves the range of subjects that are active. */
  firstSubject?: (index: number) => number
  /** Events that get the same number are duplicates. */
  identity?: (index: number) => number
  properties?: boolean
  metadata?: boolean
}

export const subjectName = (number: number): string => `cus_01HV${String(number).padStart(22, "0")}`

export const shuffledOverADay = (index: number): number =>
  START + Math.floor(scattered(index, 1) * 86_400_000)
export const oneInTenLate = (index: number): number =>
  START + index * 10 - (index % 10 === 0 ? Math.floor(scattered(index, 2) * LENGTH) : 0)
export const acrossTheMonth = (count: number) => (index: number) =>
  START + Math.floor((index / count) * LENGTH)

export function eventAt(shape: Shape, position: number): PlainEvent {
  const index = shape.identity?.(position) ?? position
  return {
    meter: "api_request",
    subject: subjectName(
      (shape.firstSubject?.(index) ?? 0) + Math.floor(scattered(index, 3) * shape.subjects),
    ),
    quantity: 1 + (index % 977),
    occurredAt: new Date(shape.instant?.(index) ?? START + index * 10).toISOString(),
    idempotencyKey: `req_${index}`,
    ...(shape.properties && {
      properties: { model: index % 4 === 0 ? "large" : "small", region: "eu", user: `u${index % 5_003}` },
    }),
    ...(shape.metadata && {
      metadata: { path: `/v1/completions/${index}`, ip: "203.0.113.7", latencyMs: index % 900 },
    }),
  }
}

export function eventsOf(shape: Shape, count: number, first = 0): PlainEvent[] {
  return Array.from({ length: count }, (_, index) => eventAt(shape, first + index))
}

export type Recorder = { record(events: PlainEvent | PlainEvent[]): Promise<unknown>; flush(): Promise<void> }

/** Returns once every event is committed. */
export async function recordAll(side: Recorder, events: PlainEvent[], perCall: number): Promise<void> {
  for (let start = 0; start < events.length; start += perCall) {
    await side.record(perCall === 1 ? events[start] : events.slice(start, start + perCall))
  }
  await side.flush()
}

/** For more events than should be in memory at once. */
export async function load(side: Recorder, shape: Shape, count: number, first = 0): Promise<void> {
  for (let done = 0; done < count; done += 1_000)
    await side.record(eventsOf(shape, Math.min(1_000, count - done), first + done))
  await side.flush()
}

/** Gives the baseline the same rows, without the wait for its ingest. */
export const COPY_TO_BASELINE = `
  insert into plain_event (id, meter, subject, quantity, occurred_at, properties)
  select 'uev_' || encode(key, 'hex'), m.name, s.name, quantity, to_timestamp(occurred_ms / 1000.0), nullif(properties, '')::jsonb
  from usage_log l join usage_meter m on m.id = l.meter_id join usage_subject s on s.id = l.subject_id order by occurred_ms`
