import fs from "node:fs"
import path from "node:path"
import { withLock } from "../cache"
import { run } from "../child"
import { findPostgresBin } from "./binaries"
import { createDatabase, type Database, query } from "./database"

/**
 * A new database as `make` leaves it. The first one is dumped to a file named after `stem`, and later ones are
 * restored from that. Without programs of the server's own version, `make` runs every time.
 */
export async function fromSnapshot(
  serverUrl: string,
  stem: string,
  make: () => Promise<Database>,
): Promise<Database> {
  const bin = findPostgresBin()
  if (!bin) return make()
  const major = parseInt((await run(path.join(bin, "pg_dump"), ["--version"])).replace(/^\D+/, ""))
  const [{ server_version }] = await query(serverUrl, "show server_version")
  if (parseInt(server_version) !== major) return make()

  const file = `${stem}-pg${major}.sql`
  const made = await withLock(`${file}.lock`, async () => {
    if (fs.existsSync(file)) return undefined
    const database = await make()
    await run(path.join(bin, "pg_dump"), ["--no-owner", "--no-acl", "-f", `${file}.part`, database.url])
    fs.renameSync(`${file}.part`, file)
    return database
  })
  if (made) return made

  const database = await createDatabase(serverUrl)
  await run(path.join(bin, "psql"), ["-Xq1", "-v", "ON_ERROR_STOP=1", "-f", file, database.url])
  return database
}
