import { hash } from "node:crypto"
import { z } from "zod"
import { Carried, carriedFacts, openingsHash } from "../levels/carried"
import { propertyFilter } from "../input"
import { canonicalJson } from "../json"
import { exactNumber } from "../numbers"
import { instant } from "../output"
import { Aggregation } from "../events/selection"
import type { Measure, Selection } from "../events/selection"
import { HOUR_MS, isoOfEdge, isoOrNull } from "../time"

/** The part of a snapshot that its digest covers, and that digest. */
export const SnapshotFacts = Aggregation.partial().extend({
  version: z.literal(1),
  meter: z.string(),
  subject: z.string().nullable(),
  from: instant,
  to: instant,
  properties: propertyFilter.nullable(),
  total: z.int(),
  eventCount: z.int(),
  firstOccurredAt: instant.nullable(),
  lastOccurredAt: instant.nullable(),
  ...Carried.shape,
  digest: z.string(),
})
export type SnapshotFacts = z.infer<typeof SnapshotFacts>

export function digestOf(prefix: "usnap" | "uper", document: object): string {
  return `${prefix}_${hash("sha256", canonicalJson(document))}`
}

/** A sum is the default, so it is not named. */
export function namedAggregation({ aggregation, property, carry }: Aggregation): Partial<Aggregation> {
  if (aggregation === "sum") return {}
  return { aggregation, ...(property !== undefined && { property }), ...(carry && { carry }) }
}

export function snapshotFacts(selection: Selection, measure: Measure): SnapshotFacts {
  const facts = {
    version: 1 as const,
    meter: selection.meter,
    subject: selection.subject,
    from: isoOfEdge(selection.from),
    to: isoOfEdge(selection.to),
    properties: selection.match,
    ...namedAggregation(selection),
    total: exactNumber(measure.total, `The total of "${selection.meter}"`),
    eventCount: measure.eventCount,
    firstOccurredAt: isoOrNull(measure.firstOccurredAt),
    lastOccurredAt: isoOrNull(measure.lastOccurredAt),
    ...carriedFacts(selection, measure),
  }
  const hashes = { root: measure.root, ...openingsHash(selection, measure) }
  return { ...facts, digest: digestOf("usnap", { ...facts, ...hashes }) }
}

/** Hex hashes by the ISO start of their UTC hour, in time order. */
export type HourHashes = Record<string, string>

const PACKED_HOUR_BYTES = 4 + 32

/** Reads records of a big-endian 32-bit hour number since 1970 and that hour's hash. */
export function unpackHours(packed: Buffer): HourHashes {
  const hours: HourHashes = {}
  for (let at = 0; at < packed.length; at += PACKED_HOUR_BYTES) {
    hours[isoOfEdge(packed.readInt32BE(at) * HOUR_MS)] = packed.toString(
      "hex",
      at + 4,
      at + PACKED_HOUR_BYTES,
    )
  }
  return hours
}

export function differingHours(left: HourHashes, right: HourHashes): string[] {
  return Object.keys({ ...left, ...right })
    .filter((hour) => left[hour] !== right[hour])
    .sort()
}
