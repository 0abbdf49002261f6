import { z } from "zod"
import type { AppendStatus } from "../core/events/event"
import * as input from "../core/input"

export const recordOptionsSchema = input.inputObject({
  wait: z.boolean().optional(),
  idempotencyKey: input.name.nullish(),
})
export type RecordOptions = z.input<typeof recordOptionsSchema>

export type RecordStatus = "queued" | AppendStatus

export type RecordResult = {
  keys: string[]
  statuses: RecordStatus[]
  /** Events queued or written. */
  accepted: number
  /** Events known to be duplicates or conflicts. */
  deduplicated: number
  /** Rows appended, or null when the call only queued. */
  written: number | null
  /** False when an event had no identity, so that sending it again would count it again. */
  retrySafe: boolean
}

export const correctSchema = input.inputObject({
  key: input.eventKey,
  quantity: input.quantity.positive("is how much to take back, and must be more than zero").optional(),
  idempotencyKey: input.name.nullish(),
})
export type CorrectInput = z.input<typeof correctSchema>

export type Correction = {
  /** The correction's own key. */
  key: string
  status: "written" | "duplicate"
  /** As it stands in the log: the opposite sign of the original. */
  quantity: number
  /** How much of the original is left. */
  remaining: number
}

export const clearHistorySchema = input.inputObject({ subject: input.name, before: input.optionalInstant })
export type ClearHistoryInput = z.input<typeof clearHistorySchema>
export type ClearedHistory = { subject: string; before: string }

export const subjectSchema = input.inputObject({ subject: input.name })
export type SubjectInput = z.input<typeof subjectSchema>
