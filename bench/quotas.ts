import { query } from "../integration-tests/harness/postgres"
import { meterTable } from "../src/modules/usage"
import { load, subjectName } from "./events"
import {
  fromCallers,
  milliseconds,
  mustEqual,
  mustHoldRows,
  openSides,
  perSecond,
  typicalMilliseconds,
} from "./tools"
import type { Bench } from "./tools"

const LIMIT = 1e15
const meter = "api_request"
const options = { billing: { quotas: [{ meter, limit: LIMIT }] } }

async function consume(bench: Bench, subjects: number, target: number): Promise<void> {
  const { usage, baseline, url, close } = await openSides(bench, options)
  const event = (index: number) => ({ meter, subject: subjectName((index * 7) % subjects), quantity: 1 })
  // Both sides start with their counters in place.
  await fromCallers(64, subjects, (index) => usage.checkQuota(event(index)))
  await query(url, "insert into plain_counter select name, $1, 0 from usage_subject", [meter])
  const [ourCalls, plainCalls] = [bench.size(30_000), bench.size(5_000)]
  for (let run = 0; run < bench.runs; run++) {
    const ours = await perSecond(ourCalls, () =>
      fromCallers(64, ourCalls, (index) => usage.consume(event(index))),
    )
    const other = await perSecond(plainCalls, () =>
      fromCallers(64, plainCalls, (index) => baseline.consume(event(index), LIMIT)),
    )
    const name = `\`consume\`, 64 callers, ${subjects === 1 ? "one hot subject" : "1,000 subjects"}`
    bench.report.add({ name, unit: "calls/s", ours, other, target })
  }
  await mustHoldRows(url, "usage_log", ourCalls * bench.runs)
  await mustHoldRows(url, "plain_event", plainCalls * bench.runs)
  await close()
}

async function check(bench: Bench): Promise<void> {
  const { usage, close } = await openSides(bench, options)
  const now = Date.now()
  await load(usage, { subjects: 1, instant: () => now }, bench.size(1_000_000))
  await usage.record(Array.from({ length: 100 }, () => ({ meter, subject: "light", quantity: 1 })))
  mustEqual("Used", (await usage.checkQuota({ meter, subject: "light" })).used, 100)
  for (let run = 0; run < bench.runs; run++) {
    const ours = await typicalMilliseconds(() => usage.checkQuota({ meter, subject: subjectName(0) }))
    const other = await typicalMilliseconds(() => usage.checkQuota({ meter, subject: "light" }))
    bench.report.add({
      name: "`checkQuota` with 1M events in the window, against 100",
      unit: "ms",
      ours,
      other,
      target: 0.8,
    })
  }
  await close()
}

async function meteredTable(bench: Bench): Promise<void> {
  const { usage, knex, url, close } = await openSides(bench)
  const columns =
    "(id bigserial primary key, customer_id text not null, path text, created_at timestamptz default now())"
  for (const table of ["calls", "metered_calls"])
    await query(url, `create table ${table} ${columns}; create index on ${table} (customer_id)`)
  await query(url, meterTable({ table: "metered_calls", meter, subject: "customer_id" }).up)
  const count = bench.size(10_000)
  const insert = (table: string) => (index: number) =>
    knex(table).insert({ customer_id: subjectName(index % 1_000), path: "/v1/chat" })
  for (let run = 0; run < bench.runs; run++) {
    const inserting = await milliseconds(() => fromCallers(64, count, insert("metered_calls")))
    const moving = await milliseconds(() => usage.flush())
    const other = await perSecond(count, () => fromCallers(64, count, insert("calls")))
    const rate = (ms: number): number => (count * 1_000) / ms
    const name = "Inserts into a metered table, 64 callers, against an unmetered one"
    bench.report.add({ name, unit: "rows/s", ours: rate(inserting), other, target: 0.7 })
    bench.report.add({
      name: "The same, with the time to move them into the log",
      unit: "rows/s",
      ours: rate(inserting + moving),
      other,
    })
  }
  await mustHoldRows(url, "usage_log", count * bench.runs)
  await close()
}

export async function quotas(bench: Bench): Promise<void> {
  await consume(bench, 1, 8)
  await consume(bench, 1_000, 3)
  await meteredTable(bench)
  await check(bench)
}
