import { expect, onTestFinished, test } from "vitest"
import { runCli } from "../support/cli"
import { createTestApp } from "../support/host"
import { usageUrl } from "../support/routes"
import { useClickHouse, YEAR } from "./harness"

const createDatabases = useClickHouse()

test("a Medusa application moves a meter with the command, and only then starts with it in ClickHouse", async () => {
  const { clickhouse } = await createDatabases()
  const app = await createTestApp()
  onTestFinished(() => app.close())
  const providers = [
    { resolve: "medusa-usage/providers/clickhouse", id: "clickhouse", options: clickhouse.options },
  ]
  const moved = { providers, meters: { calls: { sink: "clickhouse" } } }
  const event = (quantity: number) => ({ meter: "calls", subject: "acme", quantity, occurredAt: YEAR.from })
  const aggregate = usageUrl("/aggregate", { meter: "calls", ...YEAR })

  const before = await app.start({ options: { providers } })
  await before.request("POST", usageUrl("/events", { wait: "true" }), { events: [event(1), event(2)] })
  const { digest } = (await before.request("GET", aggregate)).body

  const refusal = await app.start({ options: moved }).catch((error: Error) => error.message)
  // Medusa logs JSON, which escapes the quotes.
  expect(refusal).toMatch(/are in the sink \\?"postgres/)
  expect(refusal).not.toContain(new URL(clickhouse.options.url).password || clickhouse.options.url)

  const command = await runCli(["move", "calls", "--to", "clickhouse", "--url", before.url], {
    apiKey: app.apiKey,
  })
  expect(command).toMatchObject({ code: 0, stdout: expect.stringContaining("Copied 2 events") })
  await before.stop()

  const after = await app.start({ options: moved })
  expect((await after.request("GET", aggregate)).body).toMatchObject({ digest, sink: "clickhouse" })
  await after.request("POST", usageUrl("/events"), event(3))
  await after.stop()
  expect(await clickhouse.query("SELECT key FROM usage_events")).toHaveLength(3)
}, 600_000)
