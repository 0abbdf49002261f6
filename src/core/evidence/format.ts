import type { HourHashes } from "../digests/digest"
import type { JsonObject } from "../json"
import type { PeriodResult } from "../rating/result"

export const EVIDENCE_FORMAT = "medusa-usage-evidence"

/**
 * An evidence file is NDJSON: the header, each result in order of revision (a base billed in advance first), the events by meter and then by
 * `(occurredAt, key)`, and the end. Every value in it follows from the digests, so none can change unseen.
 */
export type EvidenceRecord = EvidenceHeader | EvidenceResult | EvidenceEvent | EvidenceEnd

export type EvidenceHeader = {
  type: "header"
  format: typeof EVIDENCE_FORMAT
  version: PeriodResult["version"]
  periodId: string
}

export type EvidenceResult = {
  type: "result"
  result: PeriodResult
  /** For each usage line, in order, the hashes of the whole period's hours as this result saw them. */
  hours: HourHashes[]
}

export type EvidenceEvent = {
  type: "event"
  key: string
  meter: string
  quantity: number
  occurredAt: string
  source: string | null
  properties: JsonObject | null
  /** The first result that covered it. */
  revision: number
}

export type EvidenceEnd = { type: "end"; results: number; events: number }
