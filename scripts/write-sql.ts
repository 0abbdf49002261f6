// Rewrites the unreleased migration and docs/schema.sql from the .sql files: npm run sql
import { readdirSync, rmSync, writeFileSync } from "node:fs"
import path from "node:path"
import { Client } from "pg"
import { migrateModule, MIGRATIONS } from "../integration-tests/harness/migrations"
import { createDatabase, startPostgres } from "../integration-tests/harness/postgres"
import { definitionsFrom, readDefinitions } from "./sql/catalog"
import { dumpTables, SCHEMA_FILE } from "./sql/dump"
import { sourcesAfter, unreleasedMigration } from "./sql/history"
import { migrationFile, stepsBetween } from "./sql/migration"

async function write(client: Client, url: string): Promise<void> {
  const file = unreleasedMigration()
  await migrateModule(url, "up", [file])
  const sources = await sourcesAfter(readdirSync(MIGRATIONS).filter((other) => other !== file))
  const steps = stepsBetween(await readDefinitions(client), await definitionsFrom(client, sources), sources)

  const tablesBefore = await dumpTables(client)
  if (steps) await client.query(steps.up)
  const tablesAfter = await dumpTables(client)
  if (steps) await client.query(steps.down)
  if ((await dumpTables(client)) !== tablesBefore) {
    throw new Error('The "-- down" of a file in sql/tables does not undo all that the file does.')
  }

  writeFileSync(SCHEMA_FILE, tablesAfter)
  if (steps) writeFileSync(path.join(MIGRATIONS, file), migrationFile(path.parse(file).name, steps))
  else rmSync(path.join(MIGRATIONS, file), { force: true })
}

async function main(): Promise<void> {
  await using cleanup = new AsyncDisposableStack()
  const postgres = cleanup.adopt(await startPostgres(), (server) => server.close())
  const database = cleanup.adopt(await createDatabase(postgres.url), (scratch) => scratch.drop())
  const client = cleanup.adopt(new Client(database.url), (connected) => connected.end())
  await client.connect()
  await write(client, database.url)
}

main().catch((error) => {
  console.error(error.message)
  process.exit(1)
})
