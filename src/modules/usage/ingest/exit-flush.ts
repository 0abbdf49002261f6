import { spawnSync } from "node:child_process"
import { join } from "node:path"
import type { ClientConfig } from "pg"
import type { KeyedEvent } from "../../../core/events/event"
import type { Context } from "../context"
import type { UsageOptions } from "../options"
import type { EventQueue } from "./flusher"
import type { Journal } from "./journal"

const TIME_LIMIT_MS = 20_000

export type ExitFlushInput = {
  connection: ClientConfig
  searchPath?: string
  options: Pick<UsageOptions, "providers" | "meters" | "sink">
  events: KeyedEvent[]
}

/**
 * `medusa exec` ends in `process.exit()`, which runs no hook and awaits nothing. An exit listener can still
 * block, so it hands what is queued to a child process and waits for that to commit it.
 */
export function flushAtExit({ database, options, warn }: Context, queue: EventQueue, journal: Journal): void {
  const events = queue.flushers.flatMap((flusher) => flusher.unflushed)
  const entries = queue.flushers.flatMap(({ buffer }) => buffer.entries)
  if (events.length === 0) return
  // A transaction of ours that can no longer end would hold the locks that the child needs.
  database.stop()
  const { connectionSettings, config } = database.pool
  const input: ExitFlushInput = {
    connection: forJson(connectionSettings),
    searchPath: config.searchPath,
    options: { providers: options.providers, meters: options.meters, sink: options.sink },
    events,
  }
  const { status } = spawnSync(process.execPath, [join(__dirname, "../loaders/exit-flush-child.js")], {
    input: JSON.stringify(input),
    stdio: ["pipe", "inherit", "inherit"],
    timeout: TIME_LIMIT_MS,
    killSignal: "SIGKILL",
  })
  if (status !== 0) {
    // Calls that waited for room or for their commit are in no file yet. A second copy of the others is harmless.
    const allJournalled =
      queue.flushers.every(({ waitingEvents }) => waitingEvents === 0) &&
      entries.every(({ segment }) => segment)
    const fate =
      allJournalled || journal.append(events)
        ? `They stay in ${journal.directory} for the next start.`
        : "Those whose call had not returned are lost."
    warn(`${events.length} event(s) could not be stored at exit. ${fate}`)
    process.exitCode ||= 1
    return
  }
  for (const { segment } of entries) if (segment) journal.release(segment)
}

/** knex and pg hide the secrets from enumeration, and certificates are often given as bytes. */
function forJson({ password, ssl, ...settings }: ClientConfig): ClientConfig {
  if (typeof ssl !== "object") return { ...settings, password, ssl }
  const pems = (["ca", "cert", "key"] as const).map((name) => [
    name,
    ssl[name] && [ssl[name]].flat().map(String),
  ])
  return { ...settings, password, ssl: { ...ssl, ...Object.fromEntries(pems) } }
}
