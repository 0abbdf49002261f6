import { connect } from "node:net"
import type { Client, ClientConfig, CustomTypesConfig, DatabaseError } from "pg"
import { UsageError } from "../../../core/errors"
import { SubjectsBusy } from "./busy"

/** `processID` is the server's, unless a pooler stands between. knex drops a connection that is marked disposed. */
export type Connection = Client & { processID: number; secretKey: number; __knex__disposed?: unknown }

/** What we use of the knex client under MikroORM. */
export type Pool = {
  acquireConnection(): Promise<Connection>
  releaseConnection(connection: Connection): Promise<void>
  connectionSettings: ClientConfig
  driver: { Client: new (settings: ClientConfig) => Connection }
  config: { searchPath?: string }
  pool?: { max: number }
}

export function cut(connection: Connection): void {
  connection.__knex__disposed = "Cut by medusa-usage"
  connection.connection.stream.destroy()
}

const CANCEL_REQUEST = 80877102

/** The server goes on waiting for a lock after its client has gone, and holds a connection for it. This ends that. */
export function cancelStatement({ host, port, processID, secretKey }: Connection): void {
  const request = Buffer.alloc(16)
  ;[request.length, CANCEL_REQUEST, processID, secretKey].forEach((field, index) =>
    request.writeInt32BE(field, 4 * index),
  )
  const socket = host.startsWith("/") ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host)
  socket.on("error", () => {}).setTimeout(2_000, () => socket.destroy())
  socket.resume().write(request)
}

/** A server writes bytes in hex, or with `bytea_output = 'escape'` as characters and octal escapes. */
function parseBytes(text: string): Buffer {
  if (text.startsWith("\\x")) return Buffer.from(text.slice(2), "hex")
  const unescape = (_: string, octal?: string): string =>
    octal ? String.fromCharCode(parseInt(octal, 8)) : "\\"
  return Buffer.from(text.replace(/\\(?:\\|(\d{3}))/g, unescape), "latin1")
}

const parsersByOid: Record<number, (text: string) => unknown> = {
  16: (text) => text === "t",
  17: parseBytes,
  20: Number,
  23: Number,
  114: JSON.parse,
  1700: BigInt,
  3802: JSON.parse,
}

/** Our own parsers, since a host may have told `pg` to read `numeric` as a float. Our `bigint`s are all safe. */
export const columnTypes = {
  getTypeParser: (oid: number) => parsersByOid[oid] ?? String,
} as CustomTypesConfig

/** The server refused a statement. It carries the server's own sentence, and neither SQL nor values. */
export class StatementError extends Error {
  constructor(
    readonly sqlState: string,
    message: string,
  ) {
    super(message)
  }
}

export function unavailable(cause: string): UsageError {
  return new UsageError("unavailable", `The usage database is not available (${cause}). Try again shortly.`)
}

// Lost connections, lack of resources, shutdowns, a read-only standby, and transactions that lost a race.
const PASSING = /^(08|28|3D|40|53|55P03|57|58|25006|25P03)/
const SUBJECTS_BUSY = "USG01"
const NOT_MIGRATED = ["42P01", "42883"]

export function translate(error: unknown): Error {
  const { code, severity, message, detail } = error as DatabaseError
  // A socket's message names the server's address, so only its code is passed on.
  if (!severity || !code) return unavailable(code ?? "the connection was lost")
  if (code === SUBJECTS_BUSY) return new SubjectsBusy(new Set(JSON.parse(detail!)))
  if (PASSING.test(code)) return unavailable(/^(08|28|3D)/.test(code) ? `SQLSTATE ${code}` : message)
  return new StatementError(
    code,
    NOT_MIGRATED.includes(code) ? `${message}: run "npx medusa db:migrate"` : message,
  )
}
