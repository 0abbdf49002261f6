import { execFileSync, spawnSync } from "node:child_process"
import { randomBytes } from "node:crypto"
import fs from "node:fs"
import path from "node:path"
import { run } from "../child"
import { freePort, LOOPBACK } from "../free-port"
import { onExit } from "../on-exit"
import { createScratch } from "../scratch"
import { ensurePostgresBin } from "./binaries"

/** `fast` is a clean shutdown; `immediate` is a crash, with recovery at the next start. */
export type StopMode = "fast" | "immediate"

export interface Cluster {
  url: string
  port: number
  dataDir: string
  start(): Promise<void>
  stop(mode?: StopMode): Promise<void>
  restart(mode?: StopMode): Promise<void>
  /** Stops the server and removes its files. */
  close(): Promise<void>
}

// A linguistic collation comes first, so that code which takes text order for byte order fails here too.
const LOCALES = [
  ["--locale=C", "--locale-provider=icu", "--icu-locale=en-US"],
  ["--locale=en_US.UTF-8"],
  ["--locale=C"],
]

/** Starts a cluster on loopback, whatever DATABASE_URL says. `settings` go into its postgresql.conf. */
export async function startPrivateCluster(settings: Record<string, string | number> = {}): Promise<Cluster> {
  const bin = await ensurePostgresBin()
  const { dir: home, remove } = createScratch("pg")
  const dataDir = path.join(home, "data")
  const logFile = path.join(home, "server.log")
  const owner = unprivilegedUser()
  const asOwner = { cwd: home, ...owner }
  const pgCtl = path.join(bin, "pg_ctl")

  const halt = () => spawnSync(pgCtl, ["stop", "-D", dataDir, "-m", "immediate"], asOwner)
  const cancelCleanup = onExit(halt)

  const password = randomBytes(12).toString("hex")
  const passwordFile = path.join(home, "password")
  fs.writeFileSync(passwordFile, password)
  if (owner) for (const file of [home, passwordFile]) fs.chownSync(file, owner.uid, owner.gid)

  const init = ["-D", dataDir, "-U", "postgres", "-E", "UTF8", "-A", "scram-sha-256", "--no-sync"]
  await withBestLocale((locale) =>
    run(path.join(bin, "initdb"), [...init, `--pwfile=${passwordFile}`, ...locale], asOwner),
  )

  const port = await freePort()
  const config = { listen_addresses: LOOPBACK, port, unix_socket_directories: "", max_connections: 300 }
  const lines = Object.entries({ ...config, ...settings }).map(([name, value]) => `${name} = '${value}'\n`)
  fs.appendFileSync(path.join(dataDir, "postgresql.conf"), lines.join(""))

  const start = async () => {
    await run(pgCtl, ["start", "-D", dataDir, "-l", logFile], asOwner).catch((cause) => {
      throw new Error(`PostgreSQL did not start:\n${fs.readFileSync(logFile, "utf8")}`, { cause })
    })
  }
  const stop = async (mode: StopMode = "fast") => {
    await run(pgCtl, ["stop", "-D", dataDir, "-m", mode], asOwner)
  }
  await start()

  return {
    url: `postgres://postgres:${password}@${LOOPBACK}:${port}/postgres`,
    port,
    dataDir,
    start,
    stop,
    restart: (mode) => stop(mode).then(start),
    async close() {
      cancelCleanup()
      halt()
      remove()
    },
  }
}

async function withBestLocale(init: (locale: string[]) => Promise<unknown>): Promise<unknown> {
  let failure: unknown
  for (const locale of LOCALES) {
    try {
      return await init(locale)
    } catch (error) {
      failure = error
    }
  }
  throw failure
}

// PostgreSQL refuses to run as root.
function unprivilegedUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }))
  return { uid: id("-u"), gid: id("-g") }
}
