import { appendFileSync, writeFileSync } from "node:fs"
import path from "node:path"
import { run } from "../integration-tests/harness/child"
import { buildPlugin } from "../integration-tests/harness/host"
import { query } from "../integration-tests/harness/postgres"
import { eventsOf, MONTH } from "./events"
import { createBenchApp, postBatches } from "./http"
import { mustHoldRows, peakMegabytes, perSecond, PRINT_PEAK_MEMORY } from "./tools"
import type { Bench } from "./tools"

/** One run: it takes minutes, and so averages its own noise. */
export async function files(bench: Bench): Promise<void> {
  const app = await createBenchApp(bench)
  const host = await app.start()
  const count = 10_000 * bench.size(500)
  const file = path.join(app.dir, "events.csv")
  writeFileSync(file, "meter,subject,quantity,occurredAt\n")
  for (let first = 0; first < count; first += 10_000) {
    const rows = eventsOf({ subjects: 1_000 }, 10_000, first).map(
      (event) => `${event.meter},${event.subject},${event.quantity},${event.occurredAt}\n`,
    )
    appendFileSync(file, rows.join(""))
  }

  const main = path.join(await buildPlugin(), ".medusa/server/src/cli/main.js")
  let logs = ""
  const cli = async (...args: string[]): Promise<void> => {
    const env = { ...process.env, MEDUSA_API_KEY: app.apiKey }
    logs = await run(process.execPath, [PRINT_PEAK_MEMORY, main, ...args, "--url", host.url], { env })
  }
  const ours = await perSecond(count, () => cli("import", file))
  const importMemory = peakMegabytes(logs)
  await mustHoldRows(app.databaseUrl, "usage_log", count)
  const window = ["--meter", "api_request", "--from", MONTH.from, "--to", MONTH.to]
  const exported = await perSecond(count, () =>
    cli("export", "--output", path.join(app.dir, "exported.csv"), ...window),
  )

  // Into an empty log and up to the same size, since a growing index slows both.
  await query(app.databaseUrl, "set medusa_usage.allow_truncate = on; truncate usage_log, usage_hour")
  let seconds = 0
  const part = count / 10
  for (let first = 0; first < count; first += part)
    seconds += part / (await postBatches(host, "/admin/usage/events", part, first))
  bench.report.add({
    name: "`medusa-usage import`, 5M rows, against `POST /events` with 1,000",
    unit: "rows/s",
    ours,
    other: count / seconds,
    target: 0.7,
  })
  bench.report.add({ name: "Its peak memory", unit: "MB", ours: importMemory, limit: 200 })
  bench.report.add({ name: "`medusa-usage export`, 5M rows", unit: "rows/s", ours: exported })
  bench.report.add({ name: "Its peak memory, exporting", unit: "MB", ours: peakMegabytes(logs), limit: 200 })
  await app.close()
}
