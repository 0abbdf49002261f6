import { z } from "zod"
import * as input from "../core/input"
import { instant } from "../core/output"

export const recordOptionsSchema = input.inputObject({
  wait: z.boolean().optional(),
  idempotencyKey: input.name.nullish(),
})
export type RecordOptions = z.input<typeof recordOptionsSchema>

export const RecordStatus = z.enum(["queued", "written", "duplicate", "conflict"])
export type RecordStatus = z.infer<typeof RecordStatus>

export const RecordResult = z.object({
  keys: z.array(z.string()),
  statuses: z.array(RecordStatus),
  accepted: z.int().describe("Events queued or written."),
  deduplicated: z.int().describe("Events known to be duplicates or conflicts."),
  written: z.int().nullable().describe("Rows appended, or null when the call only queued."),
  retrySafe: z.boolean().describe("False when an event had no identity, so a retry would count it again."),
})
export type RecordResult = z.infer<typeof RecordResult>

export const correctSchema = input.inputObject({
  key: input.eventKey,
  quantity: input.quantity.positive("is how much to take back, and must be more than zero").optional(),
  idempotencyKey: input.name.nullish(),
})
export type CorrectInput = z.input<typeof correctSchema>

export const Correction = z.object({
  key: z.string().describe("The correction's own key."),
  status: z.enum(["written", "duplicate"]),
  quantity: z.int().describe("As it stands in the log: the opposite sign of the original."),
  remaining: z.int().describe("How much of the original is left."),
})
export type Correction = z.infer<typeof Correction>

export const clearHistorySchema = input.inputObject({ subject: input.name, before: input.optionalInstant })
export type ClearHistoryInput = z.input<typeof clearHistorySchema>

export const ClearedHistory = z.object({ subject: z.string(), before: instant })
export type ClearedHistory = z.infer<typeof ClearedHistory>

export const subjectSchema = input.inputObject({ subject: input.name })
export type SubjectInput = z.input<typeof subjectSchema>
