import { expect, test } from "vitest"
import { useClickHouse } from "./harness"

const createDatabases = useClickHouse()

const event = (meter: string, subject: string, quantity: number, day: number) => ({
  meter,
  subject,
  quantity,
  occurredAt: `2024-03-0${day}T12:00:00Z`,
})

test("the overview reads meters from ClickHouse, also one that the options still place in Postgres", async () => {
  const { ledger, providers } = await createDatabases()
  const { usage } = await ledger.start({
    providers,
    meters: { peak: { sink: "clickhouse", aggregation: "max" } },
  })
  await usage.record([event("calls", "a", 1, 1), event("peak", "a", 9, 1), event("peak", "b", 5, 2)], {
    wait: true,
  })
  while (!(await usage.moveMeter({ meter: "calls", to: "clickhouse" })).done);
  await usage.record(event("calls", "b", 20, 2), { wait: true })

  await expect
    .poll(async () => (await usage.getOverview({ month: "2024-03" })).meters, { timeout: 30_000 })
    .toMatchObject([
      {
        meter: "calls",
        live: false,
        total: "21",
        days: [{ total: "1" }, { total: "20" }],
        topSubjects: [{ subject: "b" }, { subject: "a" }],
      },
      {
        meter: "peak",
        live: false,
        total: "9",
        days: [{ total: "9" }, { total: "5" }],
        topSubjects: [{ subject: "a" }, { subject: "b" }],
      },
    ])
})
