import type { Connection, Pool } from "./driver"
import type { Sql } from "./sql"

// The timeout frees the subjects that a frozen or cut-off process has locked.
const BEGIN = "begin isolation level read committed; set local idle_in_transaction_session_timeout = '10s'"

export type Query = Sql["query"]

const isPooled = new WeakMap<Connection, boolean>()

/** The statements of one operation, on a connection that it has to itself. */
export async function sessionOn(pool: Pool, connection: Connection, query: Query): Promise<Sql> {
  const { searchPath = "public" } = pool.config
  if (searchPath !== "public" && !isPooled.has(connection)) {
    const [{ pid }] = await query<{ pid: number }>("select pg_backend_pid() as pid")
    isPooled.set(connection, pid !== connection.processID)
  }
  if (!isPooled.get(connection)) return { query, transaction: (work) => inTransaction(query, BEGIN, work) }

  // A pooler gives each transaction any of its servers, which may never have been told of the host's schema.
  const begin = `${BEGIN}; set local search_path = ${connection.escapeIdentifier(searchPath)}`
  return {
    query: (text, values) => inTransaction(query, begin, (sql) => sql.query(text, values)),
    transaction: (work) => inTransaction(query, begin, work),
  }
}

async function inTransaction<Result>(
  query: Query,
  begin: string,
  work: (sql: Sql) => Promise<Result>,
): Promise<Result> {
  let hasBegun = false
  const transaction: Sql = {
    async query(text, values) {
      if (hasBegun) return query(text, values)
      hasBegun = true
      // A first statement that has no parameters can share the round trip.
      if (!values) return query(`${begin}; ${text}`)
      await query(begin)
      return query(text, values)
    },
    transaction: (nested) => nested(transaction),
  }
  try {
    const result = await work(transaction)
    if (hasBegun) await query("commit")
    return result
  } catch (error) {
    // If this fails the connection is cut, which also rolls back.
    if (hasBegun) await query("rollback").catch(() => {})
    throw error
  }
}
