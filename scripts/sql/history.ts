import { globSync, readdirSync, readFileSync } from "node:fs"
import path from "node:path"
import { MIGRATIONS, migrationSql } from "../../integration-tests/harness/migrations"
import { ROOT } from "../../integration-tests/harness/paths"
import { readSources, type Sources } from "./sources"

const SUFFIX = "UsageSchema.ts"

/** The generated migration that no release has shipped yet, or else a name for a new one. */
export function unreleasedMigration(): string {
  const released = globSync(path.join(ROOT, "integration-tests/releases/*/expected.json")).flatMap((file) =>
    Object.keys(JSON.parse(readFileSync(file, "utf8")).migrations),
  )
  const existing = readdirSync(MIGRATIONS).find((file) => file.endsWith(SUFFIX) && !released.includes(file))
  return existing ?? `Migration${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}${SUFFIX}`
}

/** The .sql files, less the table changes that these migrations have made. */
export async function sourcesAfter(migrations: string[]): Promise<Sources> {
  const applied = await Promise.all(migrations.map((file) => migrationSql(file, "up")))
  const { definitions, tableChanges } = readSources()
  return {
    definitions,
    tableChanges: tableChanges.filter(({ up }) => !applied.some((sql) => sql.includes(up))),
  }
}
