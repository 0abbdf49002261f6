import { query } from "../../integration-tests/harness/postgres"
import type { QuotaDecision } from "../../src/contracts/quotas"
import type { UsageSnapshot } from "../../src/contracts/reading"
import { DAY_MS, iso } from "../../src/core/time"
import { meterTable } from "../../src/modules/usage/ingest/meter-table"
import { heading, type Stage, table } from "../stage"

const subject = "cus_trial"

// In a real shop this is a migration.
const CALLS_TABLE = [
  "create table calls (id text primary key, customer_id text, cost_cents integer);",
  meterTable({ table: "calls", meter: "calls", subject: "customer_id" }).up,
  meterTable({ table: "calls", meter: "call_spend", subject: "customer_id", quantity: "cost_cents" }).up,
].join("\n")

export async function tryToResetAQuota(stage: Stage): Promise<void> {
  heading('5. A customer with a limit of 5 calls tries "Clear history"')
  await query(stage.databaseUrl, CALLS_TABLE)
  await stage.post("/usage/subscriptions", { subject, plan: "free" })

  let calls = 0
  const call = async (times: number) => {
    for (let made = 0; made < times; made++) {
      await stage.post("/demo/calls", { id: `call_${++calls}`, customerId: subject, costCents: 12 })
    }
  }
  const rows = [["after", "rows in calls", "calls metered", "cents metered", "next call"]]
  const look = async (after: string) => {
    const window = { subject, from: iso(Date.now() - DAY_MS), to: iso(Date.now() + DAY_MS) }
    const total = async (meter: string) =>
      String((await stage.get<UsageSnapshot>("/usage/aggregate", { meter, ...window })).total)
    const [{ count }] = await query(stage.databaseUrl, "select count(*) from calls")
    const { allowed, limit } = await stage.get<QuotaDecision>("/usage/quota", { meter: "calls", subject })
    const verdict = limit === null ? "no counter" : allowed ? "within the limit" : "over the limit"
    rows.push([after, count, await total("calls"), await total("call_spend"), verdict])
  }

  await call(4)
  await look("4 calls")
  await call(3)
  await look("3 more, 2 of them not logged")
  await stage.delete(`/demo/calls?customerId=${subject}`)
  await look("Clear history")
  await stage.post("/usage/erase", { subject })
  await look("erasing the account")
  table(rows)

  // A call that names no customer cannot be metered. The insert succeeds, and the row is reported.
  await query(stage.databaseUrl, "insert into calls values ('call_anonymous', null, 12)")
}
