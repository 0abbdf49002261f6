import fs from "node:fs"
import { query } from "../harness/postgres"
import { journalFiles } from "../support/journal"
import { until } from "../support/until"
import { METER } from "./clients"
import type { Fault } from "./faults"
import { type Member, PATIENCE_MS, skewClocks } from "./fleet"

const SKEWS_MS = [-3_600_000, -5_000, 5_000, 3_600_000]
const BURST = 1_000
export const POOL_SIZE = 4

/** Whether it decides from the database, or null while it does not listen. */
async function reachesDatabase({ host }: Member): Promise<boolean | null> {
  const answer = await host?.request("GET", `/admin/usage/quota?meter=${METER}&subject=probe`)
  return answer ? answer.body.degraded === false : null
}

/** What shops meet in production without anything being broken. */
export const SURROUNDINGS: Record<string, Fault> = {
  /** What it took during an outage is lost with it by design, so the last outage must be over for it. */
  async "container lost with its journal"({ members, clients }) {
    const container = members.find(({ ownFolder }) => ownFolder)!
    const folder = container.ownFolder!
    await until("the container is up", () => reachesDatabase(container), PATIENCE_MS)
    const backlog = journalFiles(folder)
    const isStored = (): boolean => !journalFiles(folder).some((file) => backlog.includes(file))
    await until("its backlog is stored", isStored, PATIENCE_MS)

    const moment = clients.acknowledged + BURST / 2
    clients.allow(BURST)
    await until("the burst is under way", () => clients.acknowledged >= moment, PATIENCE_MS)
    await container.end("SIGKILL")
    fs.rmSync(folder, { recursive: true, force: true })
  },

  /** The skew lasts until the next one, so that the other faults meet it too. */
  "clocks skewed": async ({ app, random }) => skewClocks(app, random.pick(SKEWS_MS)),

  /** The shop's own slow queries take every server connection. That is a busy database, and no outage. */
  async "pooler saturated"({ members, pooler, clients }) {
    if (!pooler) return false
    const pooled = members.at(-1)!
    await until("the process behind the pooler is up", () => reachesDatabase(pooled), PATIENCE_MS)
    clients.allow(BURST)
    const slowQueries = Array.from({ length: POOL_SIZE }, () => query(pooler.url, "select pg_sleep(5)"))
    const over = Promise.allSettled(slowQueries).then(() => "over" as const)
    for (let seen; seen !== "over";) {
      seen = await Promise.race([over, reachesDatabase(pooled)])
      if (seen === false) return clients.unexpected.push("A saturated pooler was taken for an outage")
    }
  },
}
