import type { Host } from "../integration-tests/harness/host"
import { query } from "../integration-tests/harness/postgres"
import { MONTH, subjectName } from "./events"
import { createBenchApp, postEvents } from "./http"
import { BY_MODEL_AND_TYPE, METER, mixedLoad, pricedBy } from "./priced-load"
import { mustEqual, mustHoldRows, startCompiled, typicalMilliseconds } from "./tools"
import type { Bench } from "./tools"

const OPTIONS = pricedBy(BY_MODEL_AND_TYPE)
const subject = subjectName(0)

async function timeReads(bench: Bench, host: Host, periodId: string): Promise<void> {
  const chart = new URLSearchParams({ meter: METER, subject, ...MONTH, interval: "day", groupBy: "model" })
  for (const [name, path] of [
    ["`GET /periods/:id/preview`, 36 rates", `/admin/usage/periods/${periodId}/preview`],
    ["`GET /breakdown` by day and model", `/admin/usage/breakdown?${chart}`],
  ]) {
    const get = async (): Promise<void> => mustEqual(path, (await host.request("GET", path)).status, 200)
    await get()
    for (let run = 0; run < bench.runs; run++)
      bench.report.add({ name, unit: "ms", ours: await typicalMilliseconds(get) })
  }
}

/** The mixed load and the busy subject's reads, through a real server. */
export async function pricingOverHttp(bench: Bench): Promise<void> {
  const app = await createBenchApp(bench)
  const count = 500 * bench.size(100)
  let sent = 0
  for (const flushMode of ["buffered", "immediate"]) {
    const host = await app.start({ options: { ...OPTIONS, flushMode } })
    // The first round warms the server up, and is not counted.
    for (let run = 0; run <= bench.runs; run++, sent += count) {
      const events = mixedLoad(count, sent)
      const ours = await postEvents(host, "/admin/usage/events", events, 500)
      const other = await postEvents(host, "/admin/bench/baseline", events, 500)
      const name = `\`POST /events\`, 500 events, ${flushMode}, against the buffered baseline`
      if (run > 0) bench.report.add({ name, unit: "events/s", ours, other })
    }
    if (flushMode === "immediate") {
      const { usage, stop } = await startCompiled(app.databaseUrl, OPTIONS)
      await usage.runUpkeep()
      const { id } = await usage.openPeriod({ subject, startsAt: MONTH.from, endsAt: MONTH.to })
      await stop()
      await query(app.databaseUrl, "vacuum analyze")
      await timeReads(bench, host, id)
    }
    await host.kill()
  }
  for (const table of ["usage_log", "plain_event"]) await mustHoldRows(app.databaseUrl, table, sent)
  await app.close()
}
