import { spawnSync } from "node:child_process"
import { createRequire } from "node:module"
import { join } from "node:path"
import type { ClientConfig } from "pg"
import type { Context } from "../context"
import { inPieces } from "../context/memory"
import type { UsageOptions } from "../options"
import type { EventQueue } from "./flusher"
import type { Journal } from "./journal"
import { encodeLines } from "./journal-format"

const TIME_LIMIT_MS = 20_000
const TS_NODE = Symbol.for("ts-node.register.instance")

/** The first line of the child's input. The events follow as the lines of a journal. */
export type ExitFlushInput = {
  connection: ClientConfig
  searchPath?: string
  options: Pick<UsageOptions, "providers" | "meters" | "sink">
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
  }
  const lines = inPieces(events).map((piece) => Buffer.from(encodeLines(piece)))
  const { flags, env } = options.providers.length > 0 ? typeScriptLoader() : { flags: [], env: {} }
  const { status } = spawnSync(
    process.execPath,
    [...flags, join(__dirname, "../loaders/exit-flush-child.js")],
    {
      env: { ...process.env, ...env },
      input: Buffer.concat([Buffer.from(`${JSON.stringify(input)}\n`), ...lines]),
      stdio: ["pipe", "inherit", "inherit"],
      timeout: TIME_LIMIT_MS,
      killSignal: "SIGKILL",
    },
  )
  if (status !== 0) {
    // Calls that waited for room or for their commit are in no file yet. A second copy of the others is harmless.
    const allJournalled =
      queue.flushers.every(({ waiting }) => waiting.events === 0) && entries.every(({ segment }) => segment)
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

/** A sink may be TypeScript in the project, which Medusa's command line loads with these two hooks. */
function typeScriptLoader(): { flags: string[]; env: NodeJS.ProcessEnv } {
  const tsNode: { options: { compiler?: string } } | undefined = Reflect.get(process, TS_NODE)
  if (!tsNode || !require.main) return { flags: [], env: {} }
  const { resolve } = createRequire(require.main.filename)
  const hooks = ["ts-node/register/transpile-only", "tsconfig-paths/register"]
  return {
    flags: hooks.map((hook) => `--require=${resolve(hook)}`),
    env: { TS_NODE_COMPILER: tsNode.options.compiler },
  }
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
