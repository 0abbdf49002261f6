import { z } from "zod"
import * as input from "../core/input"
import type { JsonObject } from "../core/json"
import { pageFields } from "./paging"

export const PROBLEM_KINDS = ["conflict", "set_aside"] as const

/** A conflict is a known key sent with other facts. What is set aside could not be stored or metered. */
export type Problem = {
  id: string
  kind: (typeof PROBLEM_KINDS)[number]
  meter: string
  subject: string | null
  reason: string
  /** The event as it was sent, without its metadata. */
  event: JsonObject
  foundAt: string
}

export const listProblemsSchema = input.inputObject({ kind: z.enum(PROBLEM_KINDS).optional(), ...pageFields })
export type ListProblemsInput = z.input<typeof listProblemsSchema>
export type ProblemPage = { problems: Problem[]; nextCursor: string | null }

export type JournalStatus = {
  directory: string
  /** False while nothing can be written there, so that calls wait for their commit. */
  writable: boolean
  /** This process's files. */
  files: number
  bytes: number
  /** Events that this process found in files left behind, and that the log did not have yet. */
  replayed: number
  /** Files that are kept and not replayed. */
  kept: { file: string; reason: string }[]
}

/** The buffer, the journal and the counts are this process's; problems are the whole installation's. */
export type UsageStatus = {
  sink: string
  sinks: string[]
  flushMode: "buffered" | "immediate"
  /** False while flushes fail or the database does not answer. */
  healthy: boolean
  buffer: { events: number; capacity: number; oldestAgeMs: number | null; waitingForRoom: number }
  journal: JournalStatus
  /** Events since this process started. */
  counts: { written: number; duplicates: number; conflicts: number; setAside: number; refused: number }
  lastFlush: { at: string; events: number; durationMs: number } | null
  lastError: { at: string; message: string } | null
  /** The latest twenty of each, or null when the database does not answer. */
  conflicts: Problem[] | null
  setAside: Problem[] | null
}
