import type { KeyedEvent } from "../../../core/events/event"
import type { Context } from "../context"
import { whenFree } from "../database/busy"
import type { Database } from "../database/database"
import { chooseFlushMode } from "../ingest/flush-mode"
import type { FlushMode } from "../ingest/flush-mode"
import { Flusher } from "../ingest/flusher"
import type { EventQueue } from "../ingest/flusher"
import { QueueWithHeldUp } from "../ingest/held-up"
import { Journal } from "../ingest/journal"
import { Replayer } from "../ingest/replay"
import type { EventLog } from "../log/event-log"
import type { Sinks } from "../log/external/load-sinks"
import { RoutedLog } from "../log/external/routed-log"
import { SplitQueue } from "../log/external/split-queue"
import type { WriteStatus } from "../log/log-writer"
import { PostgresLog } from "../log/postgres/postgres-log"
import type { MeterSettings } from "../options"

/** Routing is installed only when a provider is configured. */
export function createLog(sinks: Sinks, options: MeterSettings, database: Database): EventLog {
  return sinks.size > 1 ? new RoutedLog(sinks, options, database) : new PostgresLog()
}

export function createIngest({ options, database, log, writer, errors, warn }: Context): {
  queue: EventQueue
  journal: Journal
  replayer: Replayer
  flushMode: FlushMode
} {
  const write = (events: KeyedEvent[], whole = false): Promise<WriteStatus[]> =>
    writer[whole ? "appendOrSetAside" : "appendInShards"](database.appends, events)
  const journal = new Journal(options.journalDir, warn)
  const replayer = new Replayer(journal, (events) => whenFree(() => write(events)), warn)
  const onError = (error: unknown): void => errors.note("A flush", error)
  const flushMode = chooseFlushMode(options)
  const { journalsOnlyInOutage } = flushMode
  const shared = { journal, journalsOnlyInOutage, isDown: (): boolean => database.down, onError }
  const heldUp = new Flusher({
    ...shared,
    options,
    write: (events) => writer.appendOrSetAside(database.writes, events),
  })
  const postgres = new Flusher({ ...shared, options, write, heldUp })
  if (!(log instanceof RoutedLog))
    return { queue: new QueueWithHeldUp(postgres, heldUp), journal, replayer, flushMode }

  const external = new Flusher({
    ...shared,
    heldUp,
    options: { ...options, maxBufferedEvents: options.maxBufferedExternal },
    // In one piece, since such a sink pays more for each append than for each event.
    write: (events) => writer.appendOrSetAside(log.externalAppends, events),
  })
  const split = new SplitQueue(postgres, external, log.isExternal, journal)
  return { queue: new QueueWithHeldUp(split, heldUp), journal, replayer, flushMode }
}
