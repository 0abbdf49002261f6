import fs from "node:fs"
import path from "node:path"
import { findOnPath, startChild } from "../harness/child"
import { freePort, LOOPBACK } from "../harness/free-port"
import { createScratch } from "../harness/scratch"
import { until } from "./until"

export const PGBOUNCER =
  findOnPath("pgbouncer") ?? ["/usr/sbin/pgbouncer"].find((file) => fs.existsSync(file))

export type Pooler = { url: string; close(): Promise<void> }

/** PgBouncer in transaction mode, with fewer server connections than a Medusa process has clients. */
export async function startPgBouncer(databaseUrl: string, poolSize = 4): Promise<Pooler> {
  if (!PGBOUNCER) throw new Error("PgBouncer is not installed: apt-get install pgbouncer")
  const url = new URL(databaseUrl)
  const port = await freePort()
  const { dir: home, remove } = createScratch("pgbouncer")
  const users = path.join(home, "users.txt")
  const config = path.join(home, "pgbouncer.ini")
  fs.writeFileSync(users, `"${url.username}" "${decodeURIComponent(url.password)}"\n`)
  fs.writeFileSync(
    config,
    `[databases]
* = host=${url.hostname} port=${url.port || 5432}
[pgbouncer]
listen_addr = ${LOOPBACK}
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = ${users}
pool_mode = transaction
default_pool_size = ${poolSize}
server_round_robin = 1
server_login_retry = 1
log_connections = 0
log_disconnections = 0
`,
  )
  // It refuses to run as root, and reads its files before it changes user.
  const asUser = process.getuid?.() === 0 ? ["-u", "nobody"] : []
  const child = startChild(PGBOUNCER, [...asUser, config])
  await until("PgBouncer is up", () => {
    if (!child.running()) throw new Error(child.logs())
    return child.logs().includes("process up")
  })
  url.host = `${LOOPBACK}:${port}`
  return {
    url: url.href,
    async close() {
      await child.stop("SIGKILL")
      remove()
    },
  }
}
