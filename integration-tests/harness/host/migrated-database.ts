import fs from "node:fs"
import path from "node:path"
import { hashFiles, listFiles, sharedCacheDir } from "../cache"
import { succeeded } from "../child"
import { CACHE_DIR } from "../paths"
import { createDatabase, type Database, query } from "../postgres"
import { fromSnapshot } from "../postgres/snapshot"
import { createProject, FIXTURE_DIR, MEDUSA_VERSION, type Project } from "./project"

export const ADMIN = { email: "admin@example.com", password: "supersecret" }

const SEED = "src/scripts/seed.ts"

/** A new database with Medusa's tables, the plugin's, an admin user and a secret API key. */
export function createMigratedDatabase(serverUrl: string, pluginDir: string): Promise<Database> {
  const stem = path.join(CACHE_DIR, "dumps", `${shopName()}-${migrationsHash(pluginDir)}`)
  return fromSnapshot(serverUrl, stem, async () => {
    const database = await createShopDatabase(serverUrl)
    const project = createProject(pluginDir)
    await migrate(project, { DATABASE_URL: database.url })
    project.remove()
    return database
  })
}

/** The secret API key that the seed script made. */
export async function apiKeyOf(databaseUrl: string): Promise<string> {
  return (await query(databaseUrl, `select metadata->>'apiKey' as key from "user"`))[0].key
}

export async function migrate(project: Project, env: NodeJS.ProcessEnv): Promise<void> {
  await succeeded(project.medusa(["db:migrate", "--execute-safe-links"], env), "medusa db:migrate")
}

// The shop without the plugin is the slow part, and no change to the plugin makes it stale.
function createShopDatabase(serverUrl: string): Promise<Database> {
  return fromSnapshot(serverUrl, path.join(sharedCacheDir(), "dumps", shopName()), async () => {
    const database = await createDatabase(serverUrl)
    const project = createProject()
    const env = { DATABASE_URL: database.url, HOST_WITHOUT_PLUGIN: "true" }
    await migrate(project, env)
    await succeeded(project.medusa(["exec", SEED, ADMIN.email, ADMIN.password], env), "Seeding")
    project.remove()
    return database
  })
}

function shopName(): string {
  return `medusa-${MEDUSA_VERSION}-${hashFiles(FIXTURE_DIR, [path.join(FIXTURE_DIR, SEED)])}`
}

// Covers what the migrations import as well, since their SQL may live elsewhere.
function migrationsHash(pluginDir: string): string {
  const isMigration = (file: string) => /\/migrations\/.*\.js$/.test(path.relative(pluginDir, file))
  const files = new Set(listFiles(pluginDir).filter(isMigration))
  for (const file of files) {
    for (const [, request] of fs.readFileSync(file, "utf8").matchAll(/require\("(\.[^"]*)"\)/g)) {
      const base = path.resolve(path.dirname(file), request)
      const imported = [`${base}.js`, `${base}/index.js`, base].find((name) => fs.existsSync(name))
      if (imported) files.add(imported)
    }
  }
  return hashFiles(pluginDir, [...files])
}
