import { afterAll, beforeAll, inject } from "vitest"
import { migrateModule, startModule } from "../harness/module"
import type { RunningModule } from "../harness/module"
import { createDatabase, query } from "../harness/postgres"
import type { UsagePluginOptions } from "../../src/modules/usage/options"

/** A migrated scratch database, and modules on it. Each `start` stands for one more process. */
export async function createLedger(serverUrl = inject("postgresUrl")) {
  const database = await createDatabase(serverUrl)
  await migrateModule(database.url)
  const running: RunningModule[] = []
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  const sql = (text: string, values?: unknown[]) => query(database.url, text, values) as Promise<any[]>
  return {
    url: database.url,
    sql,
    /** Runs SQL as someone who has switched the guards off. */
    behindGuards: (text: string) => sql(`set session_replication_role = replica; ${text}`),
    async start(options: UsagePluginOptions = {}) {
      running.push(await startModule(database.url, options))
      return running[running.length - 1]
    },
    /** Stops the database's clock at `instant`. */
    async setClock(instant: string | number) {
      const ms = new Date(instant).getTime()
      await sql(
        `create or replace function usage_now() returns bigint language sql as 'select ${ms}::bigint'`,
      )
      // A module would notice only on its next tick, which no test could predict.
      await Promise.allSettled(running.map(({ usage }) => usage["parts"].maintenance.refresh()))
    },
    async close() {
      await Promise.all(running.map((module) => module.stop()))
      await database.drop()
    },
  }
}

export type Ledger = Awaited<ReturnType<typeof createLedger>>

/** One database and one module for a file or a `describe`. Its fields are set once the tests run. */
export function useLedger(options: UsagePluginOptions = {}) {
  const shared = {} as Ledger & RunningModule
  beforeAll(async () => {
    const ledger = await createLedger()
    Object.assign(shared, ledger, await ledger.start(options))
  })
  afterAll(() => shared.close())
  return shared
}
