import { z } from "zod"
import * as input from "../core/input"
import { instant, jsonObject, nextCursor } from "../core/output"
import { pageFields } from "./paging"

export const PROBLEM_KINDS = ["conflict", "set_aside", "unpriced", "order"] as const

/** A conflict is a known key sent with other facts. What is set aside could not be stored or metered. */
export const Problem = z.object({
  id: z.string(),
  kind: z.enum(PROBLEM_KINDS),
  meter: z.string().describe("Empty for an order."),
  subject: z.string().nullable(),
  reason: z.string(),
  event: jsonObject.describe(
    "The event as it was sent, without its metadata. For unpriced usage, its period and its total. For an order, `orderId` and `cause`.",
  ),
  foundAt: instant,
})
export type Problem = z.infer<typeof Problem>

export const listProblemsSchema = input.inputObject({ kind: z.enum(PROBLEM_KINDS).optional(), ...pageFields })
export type ListProblemsInput = z.input<typeof listProblemsSchema>

export const ProblemPage = z.object({ problems: z.array(Problem), nextCursor })
export type ProblemPage = z.infer<typeof ProblemPage>

export const JournalStatus = z.object({
  directory: z.string(),
  writable: z.boolean().describe("False while nothing can be written there, so calls wait for their commit."),
  files: z.int().describe("This process's files."),
  bytes: z.int(),
  replayed: z.int().describe("Events that it found in files left behind, and that the log did not have."),
  kept: z.array(z.object({ file: z.string(), reason: z.string() })).describe("Files that are not replayed."),
})
export type JournalStatus = z.infer<typeof JournalStatus>

const latestProblems = z.array(Problem).nullable().describe("The latest 20, or null without the database.")

/** The buffer, the journal and the counts are this process's; problems are the whole installation's. */
export const UsageStatus = z.object({
  sink: z.string(),
  sinks: z.array(z.string()),
  flushMode: z
    .enum(["buffered", "immediate"])
    .describe("The mode in force, whether set or chosen for the disk."),
  flushModeReason: z.string().describe("When calls return, and why, in a sentence."),
  healthy: z.boolean().describe("False while flushes fail or the database does not answer."),
  buffer: z.object({
    events: z.int(),
    capacity: z.int(),
    bytes: z.int().describe("The memory that those events take, at most."),
    capacityBytes: z.int(),
    oldestAgeMs: z.number().nullable(),
    waitingForRoom: z.int(),
  }),
  journal: JournalStatus,
  counts: z
    .object({
      written: z.int(),
      duplicates: z.int(),
      conflicts: z.int(),
      setAside: z.int(),
      refused: z.int(),
    })
    .describe("Events since this process started."),
  lastFlush: z.object({ at: instant, events: z.int(), durationMs: z.number() }).nullable(),
  lastError: z.object({ at: instant, message: z.string() }).nullable(),
  conflicts: latestProblems,
  setAside: latestProblems,
})
export type UsageStatus = z.infer<typeof UsageStatus>
