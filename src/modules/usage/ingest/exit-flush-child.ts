import { json } from "node:stream/consumers"
import { knex } from "@medusajs/framework/mikro-orm/postgresql"
import { createMedusaContainer } from "@medusajs/framework/utils"
import { messageOf } from "../../../core/errors"
import { Database } from "../database/database"
import type { Pool } from "../database/driver"
import { loadSinks } from "../log/external/load-sinks"
import type { ExitFlushInput } from "./exit-flush"
import { LogWriter } from "../log/log-writer"

const warn = (message: string): void => console.error(`medusa-usage: ${message}`)

async function main(): Promise<void> {
  const { connection, searchPath, options, events } = (await json(process.stdin)) as ExitFlushInput
  const database = new Database(
    knex({ client: "pg", connection: connection as object, searchPath }).client as Pool,
  )
  const writer = new LogWriter(await loadSinks(createMedusaContainer(), options), warn)
  await writer.appendOrSetAside(database.reads, events)
}

main().then(
  () => process.exit(0),
  (error) => {
    warn(messageOf(error))
    process.exit(1)
  },
)
