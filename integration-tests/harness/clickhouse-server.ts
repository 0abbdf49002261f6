/** ClickHouse's HTTP interface, as far as its client needs it, in front of the embedded engine chdb. */
import { createServer } from "node:http"
import type { IncomingMessage, ServerResponse } from "node:http"
import { createRequire } from "node:module"
import path from "node:path"
import { buffer } from "node:stream/consumers"
import { LOOPBACK } from "./free-port"

type Session = {
  close(): void
  query(sql: string): string
  queryAsync(sql: string, options: { format: string }): Promise<{ bytes(): Uint8Array }>
}

const [home, dataDir, port, credentials] = process.argv.slice(2)
const chdb = createRequire(path.join(home, "index.js"))("chdb") as { Session: new (dir: string) => Session }

// A session runs one query at a time and keeps its settings, so each serves requests with the same ones.
const idle = new Map<string, Session[]>()

async function execute(sql: string, format: string, settings: URLSearchParams): Promise<Uint8Array> {
  const alike = idle.get(`${settings}`) ?? idle.set(`${settings}`, []).get(`${settings}`)!
  let session = alike.pop()
  if (!session) {
    session = new chdb.Session(dataDir)
    for (const [name, value] of settings) {
      session.query(name === "database" ? `USE "${value}"` : `SET ${name} = '${value}'`)
    }
  }
  try {
    const result = await session.queryAsync(sql, { format })
    alike.push(session)
    return result.bytes()
  } catch (error) {
    // A failed query can keep hold of its tables, and a later DROP would wait for ever.
    session.close()
    throw error
  }
}

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const settings = new URL(request.url!, "http://server").searchParams
  const sql = `${settings.get("query") ?? ""}\n${await buffer(request)}`
  const format = settings.get("default_format") ?? "TSV"
  for (const name of ["query", "default_format", "query_id", "wait_end_of_query"]) settings.delete(name)
  if (request.headers.authorization !== `Basic ${btoa(credentials)}`) {
    response.writeHead(403).end("Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)")
    return
  }
  response.end(await execute(sql, format, settings))
}

createServer({ keepAliveTimeout: 30_000 }, (request, response) => {
  answer(request, response).catch((error: Error) => response.writeHead(500).end(error.message))
}).listen(Number(port), LOOPBACK, () => {
  void execute("SELECT 1", "TSV", new URLSearchParams()).then(() => console.log("ready"))
})
