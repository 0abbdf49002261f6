import { listProblemsSchema } from "../../../contracts/status"
import type { Problem, ProblemPage, UsageStatus } from "../../../contracts/status"
import { parse } from "../../../core/input"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { QUEUE_BYTES } from "../context/memory"
import type { FlushMode } from "../ingest/flush-mode"
import type { EventQueue, Flusher } from "../ingest/flusher"
import type { Journal } from "../ingest/journal"
import type { Recorder } from "../ingest/recorder"
import type { Replayer } from "../ingest/replay"
import { listProblems } from "../notices/problems"

export type ProcessStatus = Omit<UsageStatus, "conflicts" | "setAside">

export class Status {
  constructor(
    private readonly context: Context,
    private readonly ingest: {
      queue: EventQueue
      journal: Journal
      replayer: Replayer
      recorder: Recorder
      flushMode: FlushMode
    },
  ) {}

  /** It answers also when the database does not: that is when it is needed. */
  async get(): Promise<UsageStatus> {
    const { database } = this.context
    const latest = async (kind: Problem["kind"]): Promise<Problem[] | null> =>
      database.down
        ? null
        : listProblems(database.checks, { kind, limit: 20 }).then(
            (page) => page.problems,
            () => null,
          )
    const [conflicts, setAside] = await Promise.all([latest("conflict"), latest("set_aside")])
    const own = this.ofProcess()
    return { ...own, healthy: own.healthy && conflicts !== null, conflicts, setAside }
  }

  async listProblems(input: unknown): Promise<ProblemPage> {
    return listProblems(this.context.database.reads, parse(listProblemsSchema, input))
  }

  ofProcess(): ProcessStatus {
    const { options, log, database, writer, errors } = this.context
    const { journal, replayer, recorder, flushMode } = this.ingest
    const { flushers } = this.ingest.queue
    const sum = (of: (flusher: Flusher) => number): number =>
      flushers.map(of).reduce((total, part) => total + part)
    const oldest = Math.min(...flushers.map(({ buffer }) => buffer.oldestQueuedAt ?? Infinity))
    const [{ lastFlush }] = flushers.toSorted(
      (left, right) => (right.lastFlush?.at ?? 0) - (left.lastFlush?.at ?? 0),
    )
    const lastError = (journal.lastError?.at ?? 0) > (errors.last?.at ?? 0) ? journal.lastError : errors.last
    return {
      sink: options.sink,
      sinks: log.sinkIds,
      flushMode: flushMode.name,
      flushModeReason: flushMode.reason,
      healthy: !database.down && !flushers.some(({ failure, buffer }) => failure && buffer.size > 0),
      buffer: {
        events: sum(({ buffer }) => buffer.size),
        capacity: sum(({ buffer }) => buffer.capacity),
        bytes: sum(({ buffer }) => buffer.bytes),
        capacityBytes: flushers.length * QUEUE_BYTES,
        oldestAgeMs: oldest === Infinity ? null : Math.round(performance.now() - oldest),
        waitingForRoom: sum(({ waiting }) => waiting.events),
      },
      journal: {
        directory: journal.directory,
        writable: journal.writable,
        files: journal.segments.size,
        bytes: [...journal.segments.values()].reduce((bytes, segment) => bytes + segment.bytes, 0),
        replayed: replayer.replayed,
        kept: replayer.kept,
      },
      counts: {
        written: writer.counts.written,
        duplicates: writer.counts.duplicate,
        conflicts: writer.counts.conflict,
        setAside: writer.counts.set_aside,
        refused: recorder.refused,
      },
      lastFlush: lastFlush && { ...lastFlush, at: iso(lastFlush.at) },
      lastError: lastError && { ...lastError, at: iso(lastError.at) },
    }
  }
}
