import { readdirSync } from "node:fs"
import path from "node:path"
import { query } from "./postgres"

export const MIGRATIONS = path.resolve(__dirname, "../../src/modules/usage/migrations")

type Direction = "up" | "down"

export async function migrationSql(file: string, direction: Direction): Promise<string> {
  const Migration = (await import(path.join(MIGRATIONS, file)))[path.parse(file).name]
  const migration = new Migration()
  await migration[direction]()
  return migration.getQueries().join(";")
}

/** Runs the module's migrations, and no others: far quicker than a whole application's. */
export async function migrateModule(
  databaseUrl: string,
  direction: Direction = "up",
  except: string[] = [],
): Promise<void> {
  const files = readdirSync(MIGRATIONS)
    .filter((file) => !except.includes(file))
    .sort()
  for (const file of direction === "up" ? files : files.reverse()) {
    await query(databaseUrl, await migrationSql(file, direction))
  }
}
