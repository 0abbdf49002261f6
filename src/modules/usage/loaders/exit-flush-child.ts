import { json } from "node:stream/consumers"
import { knex } from "@medusajs/framework/mikro-orm/postgresql"
import { createMedusaContainer } from "@medusajs/framework/utils"
import { messageOf } from "../../../core/errors"
import { Database } from "../database/database"
import type { Pool } from "../database/driver"
import type { ExitFlushInput } from "../ingest/exit-flush"
import { loadSinks } from "../log/external/load-sinks"
import { LogWriter } from "../log/log-writer"
import { createLog } from "./storage"

const warn = (message: string): void => console.error(`medusa-usage: ${message}`)

async function main(): Promise<void> {
  const { connection, searchPath, options, events } = (await json(process.stdin)) as ExitFlushInput
  const database = new Database(
    knex({ client: "pg", connection: connection as object, searchPath }).client as Pool,
  )
  const sinks = await loadSinks(createMedusaContainer(), options.providers)
  const writer = new LogWriter(createLog(sinks, options, database), warn)
  await writer.appendOrSetAside(database.writes, events)
}

main().then(
  () => process.exit(0),
  (error) => {
    warn(messageOf(error))
    process.exit(1)
  },
)
