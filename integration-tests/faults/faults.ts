import fs from "node:fs"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { run } from "../harness/child"
import type { App } from "../harness/host"
import { type Cluster, query } from "../harness/postgres"
import { parseFileName } from "../../src/modules/usage/ingest/journal-format"
import { journalFiles, leaveFile, OTHER_DATABASE } from "../support/journal"
import type { Pooler } from "../support/pgbouncer"
import { until } from "../support/until"
import { type Clients, METER } from "./clients"
import { type Member, PATIENCE_MS } from "./fleet"
import type { Random } from "./random"

const APPEND = "usage_append"

/** `victim` is listening, and the clients are in the middle of a burst. */
export type Scene = {
  app: App
  cluster: Cluster
  pooler: Pooler | null
  clients: Clients
  members: Member[]
  victim: Member
  random: Random
}
export type Fault = (scene: Scene) => Promise<unknown>

/** Each ends in one SIGKILL. One that misses its moment kills anyway, and returns false. */
export const KILLS: Record<string, (scene: Scene) => Promise<boolean | void>> = {
  "kill under load": ({ victim }) => victim.end("SIGKILL"),

  async "kill during a flush"({ victim }) {
    const seen = await within(7_000, victim.proxy.sees(APPEND))
    await victim.end("SIGKILL")
    return seen
  },

  async "kill between commit and clean-up"({ victim }) {
    const seen = await within(7_000, victim.proxy.dropAnswerTo(APPEND))
    await victim.end("SIGKILL")
    return seen
  },

  /** A process that appends before it listens is replaying. */
  async "kill during a replay"({ members, victim }) {
    const booting = members.find((member) => !member.host)
    if (!booting) return victim.end("SIGKILL").then(() => false)
    let seen = false
    void booting.proxy.sees(APPEND).then(() => (seen = true))
    await until("it replays or listens", () => seen || booting.host, PATIENCE_MS)
    const replaying = !booting.host
    await booting.end("SIGKILL")
    return replaying
  },

  /** A signal seldom lands inside the one write, so what that leaves is made by hand. */
  async "kill with a torn line"({ app, victim, random }) {
    await victim.end("SIGKILL")
    for (const file of journalFiles(app.journalDir)) {
      const { database } = parseFileName(file)!
      const text = await fs.promises.readFile(path.join(app.journalDir, file), "utf8").catch(() => "")
      if (database === OTHER_DATABASE || text === "") continue
      leaveFile(app.journalDir, database, text.slice(0, random.below(text.length)))
      return true
    }
    return false
  },
}

/** These cost a boot or half a minute, so a run has few of them. */
export const SLOW_FAULTS: Record<string, Fault> = {
  SIGTERM: ({ victim }) => victim.end("SIGTERM"),
  SIGINT: ({ victim }) => victim.end("SIGINT"),

  async "database down for 30 s"({ cluster }) {
    await cluster.stop()
    await sleep(30_000)
    await cluster.start()
  },

  /** From a copy of this very moment: an older one would lack events through no fault of ours. */
  async "database restored"({ app, cluster, members }) {
    const name = new URL(app.databaseUrl).pathname.slice(1)
    for (const { proxy } of members) proxy.refuse()
    await query(cluster.url, `alter database ${name} allow_connections false`)
    await query(cluster.url, "select pg_terminate_backend(pid) from pg_stat_activity where datname = $1", [
      name,
    ])
    await query(cluster.url, `create database restored template ${name}`)
    await query(cluster.url, `drop database ${name}`)
    await query(cluster.url, `alter database restored rename to ${name}`)
    for (const { proxy } of members) proxy.restore()
  },
}

export const QUICK_FAULTS: Record<string, Fault> = {
  "database crash": ({ cluster }) => cluster.restart("immediate"),
  "database restart": ({ cluster }) => cluster.restart("fast"),
  "connections refused": ({ victim: { proxy } }) => lasting(1_500, proxy.refuse, proxy.restore),
  "database silent": ({ victim: { proxy } }) => lasting(4_000, proxy.silence, proxy.restore),
  "answer dropped": ({ victim }) => within(7_000, victim.proxy.dropAnswerTo(APPEND)),

  /** Long enough for others to replay and remove the file that it has open. */
  "process frozen"({ victim }) {
    const { pid } = victim.host!
    return lasting(
      3_500,
      () => process.kill(pid, "SIGSTOP"),
      () => process.kill(pid, "SIGCONT"),
    )
  },

  /** Under a limit on file size, the kernel cuts writes short and then fails them, as on a full disk. */
  "disk full"({ victim, random }) {
    const limit = (bytes: number | string): Promise<string> =>
      run("prlimit", [`--pid=${victim.host!.pid}`, `--fsize=${bytes}:`])
    return lasting(
      1_500,
      () => limit(random.below(3_000)),
      () => limit("unlimited"),
    )
  },

  "journal of another database": async ({ app }) =>
    leaveFile(app.journalDir, OTHER_DATABASE, [{ meter: METER, subject: "stranger", quantity: 0 }]),
}

async function lasting(ms: number, begin: () => unknown, end: () => unknown): Promise<void> {
  await begin()
  await sleep(ms)
  await end()
}

function within(ms: number, event: Promise<void>): Promise<boolean> {
  return Promise.race([event.then(() => true), sleep(ms, false, { ref: false })])
}
