import type { UsageEventInput } from "../../src/core/events/event"
import type { UsageSnapshot } from "../../src/contracts/reading"
import type { RecordResult } from "../../src/contracts/recording"
import { iso, type Window } from "../../src/core/time"
import { count, heading, type Stage, table } from "../stage"
import { CUSTOMERS, traffic } from "../traffic"

// Keeps a body under Medusa's limit for the shop's own routes.
const EVENTS_PER_REQUEST = 400

const WAYS_IN = [
  { name: "the service", path: "/demo/completions", meters: ["tokens"] },
  { name: "the workflow", path: "/demo/messages", meters: ["sms"] },
  { name: "HTTP", path: "/usage/events?wait=true", meters: ["api_requests", "storage", "active_users"] },
]

/** Resolves to the number of events that were new. */
async function send(stage: Stage, path: string, events: UsageEventInput[]): Promise<number> {
  let accepted = 0
  for (let start = 0; start < events.length; start += EVENTS_PER_REQUEST) {
    const batch = events.slice(start, start + EVENTS_PER_REQUEST)
    accepted += (await stage.post<RecordResult>(path, { events: batch })).accepted
  }
  return accepted
}

export async function recordUsage(stage: Stage, since: number, month: Window): Promise<void> {
  heading(`1. Record ${CUSTOMERS.length} customers' usage since ${iso(since).slice(0, 10)}`)
  await stage.post("/demo/customers", {
    customers: CUSTOMERS.map(({ id, company }) => ({
      id,
      company_name: company,
      email: `${id}@example.com`,
    })),
  })
  const events = traffic({ from: since, to: Date.now() })
  for (const { name, path, meters } of WAYS_IN) {
    const own = events.filter(({ meter }) => meters.includes(meter))
    console.log(`  ${count(await send(stage, path, own))} events through ${name}: ${meters.join(", ")}`)
  }

  heading(`2. Read the tokens of ${iso(month.from).slice(0, 7)} back`)
  const window = { meter: "tokens", from: iso(month.from), to: iso(month.to) }
  const read = () =>
    Promise.all(
      CUSTOMERS.map(({ id }) => stage.get<UsageSnapshot>("/usage/aggregate", { ...window, subject: id })),
    )
  const before = await read()
  table([
    ["subject", "total", "events", "digest"],
    ...before.map((one) => [one.subject!, count(one.total), count(one.eventCount), one.digest]),
  ])

  const again = events.filter(({ meter }) => meter === "tokens").reverse()
  const added = await send(stage, "/usage/events?wait=true", again)
  const changed = (await read()).filter(({ digest }, index) => digest !== before[index].digest)
  console.log(
    `\n  Sent all ${count(again.length)} again, backwards: ${added} added, ${changed.length} digests changed.`,
  )
}
