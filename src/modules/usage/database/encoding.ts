import { UsageError } from "../../../core/errors"
import type { Sql } from "./sql"

/** Digests are of UTF-8 bytes. Any other encoding stores other bytes, or cannot store some text at all. */
export async function requireUtf8(sql: Sql): Promise<void> {
  const [{ name, encoding }] = await sql.query<Record<string, string>>(
    "select current_database() as name, current_setting('server_encoding') as encoding",
  )
  if (encoding === "UTF8") return
  throw new UsageError(
    "invalid_data",
    `medusa-usage: the database "${name}" has the encoding ${encoding}, and digests need UTF8. ` +
      "Restore a dump of it into a database made with: createdb --encoding=UTF8 --template=template0",
  )
}
