import { readFileSync } from "node:fs"
import path from "node:path"
import autocannon from "autocannon"
import { createApp } from "../integration-tests/harness/host"
import type { App, Host } from "../integration-tests/harness/host"
import { query } from "../integration-tests/harness/postgres"
import { BASELINE_SCHEMA } from "./baseline"
import type { PlainEvent } from "./baseline"
import { eventAt, eventsOf } from "./events"
import { fromCallers, mustEqual, mustHoldRows, perSecond } from "./tools"
import type { Bench } from "./tools"

const EVENTS = "/admin/usage/events"
const USUAL = { subjects: 1_000 }

export async function createBenchApp(bench: Bench): Promise<App> {
  const files = { "baseline.ts": readFileSync(path.join(__dirname, "baseline.ts"), "utf8") }
  const app = await createApp({
    postgresUrl: bench.postgresUrl,
    sources: [path.join(__dirname, "host")],
    files,
  })
  await query(app.databaseUrl, BASELINE_SCHEMA)
  return app
}

export function postBatches(host: Host, route: string, count: number, first: number): Promise<number> {
  return postEvents(host, route, eventsOf(USUAL, 1_000 * Math.ceil(count / 1_000), first), 1_000)
}

/** Posts events over 4 connections, and gives their rate once they are committed. */
export async function postEvents(
  host: Host,
  route: string,
  events: PlainEvent[],
  perCall: number,
): Promise<number> {
  const bodies = Array.from({ length: Math.ceil(events.length / perCall) }, (_, index) =>
    JSON.stringify({ events: events.slice(index * perCall, (index + 1) * perCall) }),
  )
  const post = async (body: string): Promise<void> => {
    const { status } = await host.request("POST", route, body, { "content-type": "application/json" })
    mustEqual(`${route} answered ${status}`, status < 300, true)
  }
  return perSecond(events.length, async () => {
    await fromCallers(4, bodies.length, (index) => post(bodies[index]))
    await (route === EVENTS ? host.request("POST", "/admin/usage/flush") : post('{"events":[]}'))
  })
}

async function postSingly(
  host: Host,
  route: string,
  amount: number,
  first: number,
): Promise<{ rate: number; p99: number }> {
  let next = first
  let answered = 0
  const start = performance.now()
  let flushed: Promise<number> | undefined
  const result = await autocannon({
    url: host.url + route,
    connections: 16,
    amount,
    method: "POST",
    headers: { authorization: `Basic ${btoa(`${host.apiKey}:`)}`, "content-type": "application/json" },
    requests: [
      {
        setupRequest: (request) => ({ ...request, body: JSON.stringify(eventAt(USUAL, next++)) }),
        // autocannon itself ends only on its next whole second.
        onResponse: () => {
          if (++answered === amount)
            flushed = host.request("POST", "/admin/usage/flush").then(() => performance.now())
        },
      },
    ],
  })
  mustEqual(`Answers from ${route}`, result["2xx"], amount)
  return { rate: (amount * 1_000) / ((await flushed!) - start), p99: result.latency.p99 }
}

export async function http(bench: Bench): Promise<void> {
  const app = await createBenchApp(bench)
  const host = await app.start()
  const [singles, batched, runs] = [16 * bench.size(400), 1_000 * bench.size(100), bench.size(500)]
  const stall = async (): Promise<number> => (await host.request("POST", "/admin/bench/stall")).body.ms
  // The first round warms the server up, and is not counted.
  for (let run = 0; run <= bench.runs; run++) {
    const add: Bench["report"]["add"] = (figure) => run > 0 && bench.report.add(figure)
    const first = run * 1_000_000
    const [ours, stock] = [
      await postSingly(host, EVENTS, singles, first),
      await postSingly(host, "/admin/bench/stock", 96, 0),
    ]
    add({
      name: "`POST /events`, one event, 16 connections, against a stock route",
      unit: "requests/s",
      ours: ours.rate,
      other: stock.rate,
      target: 25,
    })
    add({ name: "The same, p99", unit: "ms", ours: ours.p99, other: stock.p99 })
    add({
      name: "`POST /events`, 1,000 events",
      unit: "events/s",
      ours: await postBatches(host, EVENTS, batched, first + 100_000),
      other: await postBatches(host, "/admin/bench/baseline", batched / 2, first),
      target: 4,
    })
    const body = { events: eventsOf({ ...USUAL, properties: true }, 10_000, first + 900_000) }
    await stall()
    mustEqual("Written", (await host.request("POST", `${EVENTS}?wait=true`, body)).body.written, 10_000)
    add({
      name: "Longest event-loop stall, a body of 10,000 events with properties",
      unit: "ms",
      ours: await stall(),
      limit: 50,
    })
    const { body: rates } = await host.request("POST", "/admin/bench/workflow", { count: runs })
    add({
      name: "`recordUsageWorkflow`, against an empty one-step workflow",
      unit: "runs/s",
      ...rates,
      target: 0.9,
    })
  }
  await mustHoldRows(app.databaseUrl, "usage_log", (bench.runs + 1) * (singles + batched + 10_000 + runs))
  await app.close()
}
