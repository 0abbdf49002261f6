import { once } from "node:events"
import { connect, createServer } from "node:net"
import type { AddressInfo } from "node:net"
import { pipeline } from "node:stream"
import { setTimeout as sleep } from "node:timers/promises"
import { expect, onTestFinished, test } from "vitest"
import { clickHouseProvider } from "../harness/clickhouse-provider"
import { LOOPBACK } from "../harness/free-port"
import { useClickHouse, YEAR } from "./harness"

const createDatabases = useClickHouse([{}])

const SPEED = 20
const IDLE_MS = 60_000 / SPEED

/** Cuts a connection that is silent for a minute. Its time, and that of progress headers, runs `SPEED` times as fast. */
async function startBalancer(targetUrl: string): Promise<string> {
  const target = new URL(targetUrl)
  async function* spedUp(chunks: AsyncIterable<Buffer>) {
    for await (const chunk of chunks) {
      const text = chunk.toString("latin1").replace(/(?<=progress_interval_ms=)\d+/, (ms) => `${+ms / SPEED}`)
      yield Buffer.from(text, "latin1")
    }
  }
  const server = createServer((client) => {
    client.setTimeout(IDLE_MS, () => client.destroy())
    pipeline(client, spedUp, connect(Number(target.port), LOOPBACK), client, () => client.destroy())
  })
  await once(server.listen(0, LOOPBACK), "listening")
  onTestFinished(() => void server.close())
  return Object.assign(new URL(targetUrl), { port: (server.address() as AddressInfo).port }).href
}

const calls = { meter: "calls", subject: "acme" }

async function behindBalancer() {
  const { ledger, clickhouse } = await createDatabases()
  const providers = [clickHouseProvider({ url: await startBalancer(clickhouse.options.url) })]
  const { usage } = await ledger.start({ providers, sink: "clickhouse" })
  await usage.record({ ...calls, quantity: 1, occurredAt: YEAR.from }, { wait: true })
  /** Repeats the event 20 times, over longer than the balancer waits. */
  async function slowReads(condition = "1") {
    await clickhouse.command("RENAME TABLE usage_events TO stored")
    await clickhouse.command(`CREATE VIEW usage_events AS SELECT stored.* FROM (
        SELECT number FROM numbers(20) WHERE NOT sleepEachRow(${IDLE_MS / 15_000}) AND ${condition}
      ) AS slow CROSS JOIN stored SETTINGS max_block_size = 1, max_threads = 1`)
  }
  return { usage, clickhouse, slowReads }
}

test("a read outlasts a load balancer's patience", async () => {
  const { usage, slowReads } = await behindBalancer()
  await slowReads()
  expect((await usage.aggregate({ ...calls, ...YEAR })).total).toBe(20)
})

test("a read that fails after its first progress headers is an error, and no partial total", async () => {
  const { usage, slowReads } = await behindBalancer()
  await slowReads("NOT throwIf(number = 10)")
  await expect(usage.aggregate({ ...calls, ...YEAR })).rejects.toThrow("FUNCTION_THROW_IF_VALUE_IS_NON_ZERO")
})

test("a deletion, which reports no progress, outlasts it too, and ends only once the rows are gone", async () => {
  const { usage, clickhouse } = await behindBalancer()
  await clickhouse.command("SYSTEM STOP MERGES usage_events")
  const erasing = usage.eraseSubject({ subject: "acme" }).then(() => "erased", String)
  await expect
    .poll(() => clickhouse.query("SELECT 1 FROM system.mutations WHERE NOT is_done"), { timeout: 60_000 })
    .not.toEqual([])
  expect(await Promise.race([erasing, sleep(1.2 * IDLE_MS, "waiting")])).toBe("waiting")
  await clickhouse.command("SYSTEM START MERGES usage_events")
  expect(await erasing).toBe("erased")
  expect(await clickhouse.query("SELECT 1 FROM usage_events UNION ALL SELECT 1 FROM usage_keys")).toEqual([])
})
