import { createHash } from "node:crypto"
import canonicalize from "canonicalize"

// docs/reference/digests.md, written out plainly. It shares no code with the product, which it is there to check.

const json = (value: unknown) => canonicalize(value)!
const sha256 = (bytes: Buffer | string) => createHash("sha256").update(bytes).digest()
const time = (event) => Date.parse(event.occurredAt)

function int64(value: number) {
  const bytes = Buffer.alloc(8)
  bytes.writeBigInt64BE(BigInt(value))
  return bytes
}

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key) {
  const groups = new Map<Key, Item[]>()
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item])
  return groups
}

const bySpan = (events, ms: number) => [...groupBy(events, (event) => Math.floor(time(event) / ms)).values()]

function leaf(event) {
  const text = `${event.source ?? ""}\x1f${event.properties ? json(event.properties) : ""}`
  return Buffer.concat([
    int64(time(event)),
    Buffer.from(event.key.slice(4), "hex"),
    int64(event.quantity),
    Buffer.from(text),
  ])
}

const minuteHash = (events) =>
  sha256(Buffer.concat(events.flatMap((event) => [Buffer.from("\n"), leaf(event)]).slice(1)))
const hourHash = (events) => sha256(Buffer.concat(bySpan(events, 60_000).map(minuteHash)))
const subjectRoot = (events) => sha256(Buffer.concat(bySpan(events, 3_600_000).map(hourHash)))

function allSubjectsRoot(events) {
  const subjects = [...groupBy(events, (event: { subject: string }) => event.subject)]
  subjects.sort(([left], [right]) => Buffer.compare(Buffer.from(left), Buffer.from(right)))
  return sha256(
    Buffer.concat(subjects.flatMap(([name, own]) => [Buffer.from(`${name}\x1f`), subjectRoot(own)])),
  )
}

export function select(log, { meter, subject, from, to, properties }) {
  return log
    .filter((event) => event.meter === meter && (!subject || event.subject === subject))
    .filter((event) => time(event) >= Date.parse(from) && time(event) < Date.parse(to))
    .filter((event) =>
      Object.entries(properties ?? {}).every(([name, value]) => event.properties?.[name] === value),
    )
    .sort((left, right) => time(left) - time(right) || (left.key < right.key ? -1 : 1))
}

export function totalOf(events, { aggregation = "sum", property = "" } = {}) {
  if (aggregation === "sum") return events.reduce((total, event) => total + event.quantity, 0)
  const voided = new Set(events.map((event) => event.properties?.correction_of))
  const standing = events.filter((event) => !event.properties?.correction_of && !voided.has(event.key))
  if (aggregation === "max") return Math.max(0, ...standing.map((event) => event.quantity))
  if (aggregation === "latest") return standing.at(-1)?.quantity ?? 0
  return new Set(standing.map((event) => json(event.properties[property]))).size
}

export function snapshotOf(log, query, meterOptions = {}) {
  const events = select(log, query)
  const facts = {
    version: 1,
    meter: query.meter,
    subject: query.subject ?? null,
    from: query.from,
    to: query.to,
    properties: query.properties ?? null,
    ...meterOptions,
    total: totalOf(events, meterOptions),
    eventCount: events.length,
    firstOccurredAt: events[0]?.occurredAt ?? null,
    lastOccurredAt: events.at(-1)?.occurredAt ?? null,
  }
  const root = (query.subject ? subjectRoot(events) : allSubjectsRoot(events)).toString("hex")
  return { ...facts, digest: `usnap_${sha256(json({ ...facts, root })).toString("hex")}` }
}
