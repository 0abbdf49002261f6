import { spawnSync } from "node:child_process"
import { randomBytes } from "node:crypto"
import { Client, escapeIdentifier, type QueryResultRow } from "pg"
import { onExit } from "../on-exit"
import { ROOT } from "../paths"

export interface Database {
  name: string
  url: string
  drop(): Promise<void>
}

/** Makes a scratch database, empty or copied from the one named `template`. It is dropped at exit at the latest. */
export async function createDatabase(
  serverUrl: string,
  { template = "template0" }: { template?: string } = {},
): Promise<Database> {
  const name = `medusa_usage_scratch_${randomBytes(6).toString("hex")}`
  const dropSql = `drop database if exists ${name} with (force)`
  const cancelCleanup = onExit(() => queryBlocking(serverUrl, dropSql))
  await query(serverUrl, `create database ${name} template ${escapeIdentifier(template)} encoding 'UTF8'`)

  const url = new URL(serverUrl)
  url.pathname = `/${name}`
  return {
    name,
    url: url.href,
    async drop() {
      await query(serverUrl, dropSql)
      cancelCleanup()
    },
  }
}

/** Runs one statement on a connection of its own. */
export async function query<Row extends QueryResultRow = QueryResultRow>(
  url: string,
  sql: string,
  values?: unknown[],
): Promise<Row[]> {
  const client = new Client(url)
  // A lost connection also rejects the query, which is where it is reported.
  client.on("error", () => {})
  await client.connect()
  try {
    return (await client.query<Row>(sql, values)).rows
  } finally {
    await client.end()
  }
}

// Nothing asynchronous runs once a process is exiting, so another one does it.
function queryBlocking(url: string, sql: string): void {
  const script = `
    const client = new (require("pg").Client)(process.env.DATABASE_URL)
    client.connect().then(() => client.query(process.argv[1])).finally(() => client.end())`
  const env = { ...process.env, DATABASE_URL: url }
  spawnSync(process.execPath, ["-e", script, sql], { cwd: ROOT, env, timeout: 10_000 })
}
