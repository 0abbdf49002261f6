import { setTimeout as sleep } from "node:timers/promises"
import type { Host } from "../integration-tests/harness/host"
import { query } from "../integration-tests/harness/postgres"
import { slicesOf } from "../src/admin/lib/time"
import type { UsageModuleService } from "../src/modules/usage"
import { dashboardRequests } from "./dashboard"
import { acrossTheMonth, eventsOf, load, MONTH, recordAll, subjectName } from "./events"
import { createBenchApp } from "./http"
import { pages } from "./reads"
import {
  fromCallers,
  liveMegabytes,
  milliseconds,
  mustEqual,
  mustHoldRows,
  openSides,
  perSecond,
  startCompiled,
  typicalMilliseconds,
} from "./tools"
import type { Bench } from "./tools"

const meter = "api_request"
const options = { billing: { currency: "usd", rates: [{ meter, unitAmount: 1 }] } }
const PARTS = 9

async function timeRuns(bench: Bench, measure: (run: number) => Promise<number>): Promise<number[]> {
  const figures: number[] = []
  for (let run = 0; run < bench.runs; run++) figures.push(await measure(run))
  return figures
}

/** One subject has 1M events in the month. The other 9M are of 100,000 subjects, of which 1,000 are active at a time. */
async function fill(bench: Bench, usage: UsageModuleService): Promise<void> {
  const [part, subjects] = [bench.size(1_000_000), bench.size(100_000)]
  const rest = PARTS * part
  const active = Math.ceil(subjects / 100)
  const firstSubject = (index: number): number => 1 + Math.floor((index / rest) * (subjects - active))
  const samples: { memory: number; journal: number }[] = []
  for (let first = 0; first < rest; first += part) {
    let journal = 0
    const watch = setInterval(
      () =>
        void usage.getStatus().then((status) => (journal = Math.max(journal, status.journal.bytes / 1e6))),
      500,
    )
    await load(usage, { subjects: active, firstSubject, instant: acrossTheMonth(rest) }, part, first)
    clearInterval(watch)
    samples.push({ memory: liveMegabytes(), journal })
  }
  const [early, late] = [samples[0], samples[PARTS - 1]]
  bench.report.add({
    name: "Live memory after 10M events, against after 2M",
    unit: "MB",
    ours: late.memory,
    other: early.memory,
    target: 0.9,
  })
  bench.report.add({
    name: "The journal at its largest in the last million, against the second",
    unit: "MB",
    ours: late.journal,
    other: early.journal,
  })
}

async function dashboard(bench: Bench, host: Host, periodId: string): Promise<void> {
  // The first visit starts a survey in the background, as the usage-flush job would have.
  const surveyMs = await milliseconds(async () => {
    while (
      (await host.request("GET", `/admin/usage/overview?month=${MONTH.from.slice(0, 7)}`)).body.surveying
    )
      await sleep(250)
  })
  bench.report.add({ name: "The background survey behind the overview", unit: "ms", ours: surveyMs })
  for (const [kind, subject] of [
    ["", subjectName(bench.size(50_000))],
    [", the subject with 1M events", subjectName(0)],
  ]) {
    const chart = `/admin/usage/breakdown?${new URLSearchParams({ meter, subject, ...MONTH, interval: "day" })}`
    const slices = slicesOf((await host.request("GET", chart)).body.rows)
    const requests = dashboardRequests(MONTH, subject, periodId, { meter, property: "model", slices })
    for (let run = 0; run < bench.runs; run++) {
      const times = new Map<string, number[]>()
      for (const { name, path } of requests) {
        if (kind && !/^subject(:|$)/.test(name)) continue
        const ms = await milliseconds(async () =>
          mustEqual(path, (await host.request("GET", path)).status, 200),
        )
        times.set(name + kind, [...(times.get(name + kind) ?? []), ms])
      }
      for (const [name, parts] of times) {
        const slowest = parts.length > 1 ? `, the slowest of ${parts.length} requests` : ""
        bench.report.add({
          name: `Dashboard, ${name}${slowest}`,
          unit: "ms",
          ours: Math.max(...parts),
          limit: 300,
        })
        if (slowest)
          bench.report.add({
            name: "The same, all of them",
            unit: "ms",
            ours: parts.reduce((sum, ms) => sum + ms),
          })
      }
    }
  }
}

export async function scale(bench: Bench): Promise<void> {
  const app = await createBenchApp(bench)
  const { usage, stop } = await startCompiled(app.databaseUrl, options)
  const [part, timed] = [bench.size(1_000_000), bench.size(200_000)]
  await load(usage, { subjects: 1, instant: acrossTheMonth(part), properties: true }, part)
  const readMonth = (): Promise<number> =>
    typicalMilliseconds(() => usage.aggregate({ meter, subject: subjectName(0), ...MONTH }))
  await readMonth()
  const readsBefore = await timeRuns(bench, readMonth)

  await fill(bench, usage)
  await mustHoldRows(app.databaseUrl, "usage_log", (PARTS + 1) * part)
  const readsAfter = await timeRuns(bench, readMonth)
  for (let run = 0; run < bench.runs; run++) {
    const events = eventsOf({ subjects: 1_000 }, timed, run * timed).map((event) => ({
      ...event,
      meter: "more",
    }))
    const empty = await openSides(bench)
    const other = await perSecond(timed, () => recordAll(empty.usage, events, 1_000)).finally(empty.close)
    const ours = await perSecond(timed, () => recordAll(usage, events, 1_000))
    bench.report.add({
      name: "`record` with 10M events stored, against none",
      unit: "events/s",
      ours,
      other,
      target: 0.5,
    })
    bench.report.add({
      name: "`aggregate` of a month with 10M events stored, against 1M",
      unit: "ms",
      ours: readsAfter[run],
      other: readsBefore[run],
      target: 0.8,
    })
  }
  await pages(bench, usage, "all subjects", { meter, ...MONTH })

  const window = { startsAt: MONTH.from, endsAt: MONTH.to }
  await fromCallers(2, bench.size(100_000), (number) =>
    usage.openPeriod({ subject: subjectName(number), ...window }),
  )
  await fromCallers(2, bench.size(1_000), (number) =>
    usage.closePeriod({ subject: subjectName(number), ...window }),
  )
  await query(
    app.databaseUrl,
    "vacuum analyze usage_hour, usage_subject, usage_period, usage_result, usage_result_state",
  )
  await usage.runUpkeep()
  const { id } = await usage.openPeriod({ subject: subjectName(0), ...window })
  await stop()
  await dashboard(bench, await app.start({ options, workerMode: "server" }), id)
  await app.close()
}
