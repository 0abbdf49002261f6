import { startPrivateCluster } from "./postgres/cluster"

export { type Cluster, startPrivateCluster } from "./postgres/cluster"
export { createDatabase, type Database, query } from "./postgres/database"

export interface PostgresServer {
  /** For `createDatabase` only: the database that it names may be somebody's own. */
  url: string
  close(): Promise<void>
}

/** For tests that never crash their server, and so need not wait for its disk. */
export const WITHOUT_SYNC = { fsync: "off", full_page_writes: "off" }

/** The server of DATABASE_URL when that is set, or else a private cluster. */
export async function startPostgres(settings?: Record<string, string>): Promise<PostgresServer> {
  const url = process.env.DATABASE_URL
  return url ? { url, close: async () => {} } : startPrivateCluster(settings)
}
