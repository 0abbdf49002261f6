import { buffer } from "node:stream/consumers"
import { asValue } from "@medusajs/framework/awilix"
import { knex } from "@medusajs/framework/mikro-orm/postgresql"
import { createMedusaContainer } from "@medusajs/framework/utils"
import { messageOf } from "../../../core/errors"
import { Database } from "../database/database"
import type { Pool } from "../database/driver"
import type { ExitFlushInput } from "../ingest/exit-flush"
import { decodeChunks, READ_BYTES } from "../ingest/journal-reader"
import { loadSinks } from "../log/external/load-sinks"
import { LogWriter } from "../log/log-writer"
import { createLog } from "./storage"

const warn = (message: string): void => console.error(`medusa-usage: ${message}`)

async function main(): Promise<void> {
  const input = await buffer(process.stdin)
  const eventsAt = input.indexOf("\n") + 1
  const { connection, searchPath, options } = JSON.parse(
    input.toString("utf8", 0, eventsAt),
  ) as ExitFlushInput
  const database = new Database(
    knex({ client: "pg", connection: connection as object, searchPath }).client as Pool,
  )
  const container = createMedusaContainer()
  container.register({ logger: asValue(console) })
  const sinks = await loadSinks(container, options.providers)
  const writer = new LogWriter(createLog(sinks, options, database), warn)
  for await (const { events } of decodeChunks(chunksOf(input.subarray(eventsAt))))
    await writer.appendOrSetAside(database.writes, events)
}

function* chunksOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += READ_BYTES)
    yield bytes.subarray(start, start + READ_BYTES)
}

main().then(
  () => process.exit(0),
  (error) => {
    warn(messageOf(error))
    process.exit(1)
  },
)
