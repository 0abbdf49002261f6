import { randomBytes } from "node:crypto"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { ClickHouseLogLevel, createClient } from "@clickhouse/client"
import { cached, sharedCacheDir } from "./cache"
import { run, startChild } from "./child"
import { freePort, LOOPBACK } from "./free-port"
import { ROOT } from "./paths"
import { createScratch } from "./scratch"

const CHDB_VERSION = "3.4.0"

export interface ClickHouseDatabase {
  /** With the credentials, and the database as its path. */
  url: string
  query<Row>(sql: string): Promise<Row[]>
  command(sql: string): Promise<void>
  drop(): Promise<void>
}

export interface ClickHouseServer {
  /** Makes an empty scratch database. */
  createDatabase(): Promise<ClickHouseDatabase>
  close(): Promise<void>
}

/** The server of CLICKHOUSE_URL when that is set, or else chdb behind loopback HTTP. */
export async function startClickHouse(): Promise<ClickHouseServer> {
  const given = process.env.CLICKHOUSE_URL
  const { url, close } = given ? { url: given, close: async () => {} } : await startChdb()
  return { createDatabase: () => createDatabase(url), close }
}

/** Half a gigabyte, so it is no dependency of the package. */
function installChdb(): Promise<string> {
  return cached(path.join(sharedCacheDir(), `chdb-${CHDB_VERSION}`), async (dir) => {
    console.error(`Installing chdb ${CHDB_VERSION}`)
    const flags = ["--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "--legacy-peer-deps"]
    await run("npm", ["install", ...flags, `chdb@${CHDB_VERSION}`], { cwd: dir })
    // The engine is an optional dependency, whose failed download npm passes over.
    await run(process.execPath, ["-e", 'require("chdb")'], { cwd: dir })
  })
}

async function startChdb(): Promise<{ url: string; close(): Promise<void> }> {
  const home = await installChdb()
  const { dir: dataDir, remove } = createScratch("chdb")
  const port = await freePort()
  const credentials = `usage:${randomBytes(12).toString("hex")}`
  const script = path.join(__dirname, "clickhouse-server.ts")
  const args = ["--import", "tsx", script, home, dataDir, String(port), credentials]
  const child = startChild(process.execPath, args, { cwd: ROOT })
  while (!/^ready$/m.test(child.logs())) {
    if (!child.running()) throw new Error(`chdb did not start:\n${child.logs()}`)
    await sleep(50)
  }
  return {
    url: `http://${credentials}@${LOOPBACK}:${port}`,
    async close() {
      await child.stop("SIGKILL")
      remove()
    },
  }
}

async function createDatabase(serverUrl: string): Promise<ClickHouseDatabase> {
  const name = `medusa_usage_scratch_${randomBytes(6).toString("hex")}`
  const url = new URL(`/${name}`, serverUrl).href
  const [server, client] = [serverUrl, url].map((url) =>
    createClient({ url, request_timeout: 600_000, log: { level: ClickHouseLogLevel.OFF } }),
  )
  await server.command({ query: `CREATE DATABASE ${name}` })
  return {
    url,
    query: async <Row>(query: string) => (await client.query({ query, format: "JSONEachRow" })).json<Row>(),
    command: async (query) => void (await client.command({ query })),
    async drop() {
      await server.command({ query: `DROP DATABASE ${name} SYNC` })
      await Promise.all([server.close(), client.close()])
    },
  }
}
