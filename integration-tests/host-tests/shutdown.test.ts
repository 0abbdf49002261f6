import { cpus } from "node:os"
import path from "node:path"
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import { type App, createTestApp, type Host } from "../support/host"
import { journalFiles } from "../support/journal"
import { eventsOf, rowsOf } from "../support/outage"
import { startProxy } from "../support/proxy"
import { SLOW } from "../support/slow"
import { until } from "../support/until"

// Nothing but the stop can flush within a test.
const options = { flushIntervalMs: 3_600_000, batchSize: 10_000 }

async function queue(host: Host, subject: string, count: number) {
  const answer = await host.request("POST", "/admin/usage/events", { events: eventsOf(subject, count) })
  expect(answer).toMatchObject({ status: 202, body: { accepted: count, written: null } })
}

describe("A host that stops", () => {
  let app: App
  beforeAll(async () => {
    app = await createTestApp({ sources: [path.join(__dirname, "fixtures/worker")] })
  })
  afterAll(() => app.close())
  const rows = (subject: string) => rowsOf(app.databaseUrl, subject)

  const stops = [
    ["start", "SIGTERM"],
    ["start", "SIGINT"],
    ["develop", "SIGTERM"],
    ["develop", "SIGINT"],
  ] as const
  it.each(stops.slice(0, SLOW ? 4 : 1))("flushes when `medusa %s` gets %s", async (command, signal) => {
    const proxy = await startProxy(app.databaseUrl)
    onTestFinished(proxy.close)
    const host = await app.start({ command, options, workerMode: "server", databaseUrl: proxy.url })
    const subject = `${command} ${signal}`
    await queue(host, subject, 5_000)
    // A slow flush, which a second run of the hooks would overtake.
    proxy.delay(300)
    const { code } = await host.stop(signal)

    if (command === "start") expect(code).toBe(0)
    expect(await rows(subject)).toBe(5_000)
    expect(journalFiles(app.journalDir)).toEqual([])
  })

  it.each(SLOW ? (["silence", "refuse"] as const) : (["silence"] as const))(
    "answers 503, stops and keeps the journal, through a %s",
    async (fault) => {
      const proxy = await startProxy(app.databaseUrl)
      onTestFinished(proxy.close)
      const host = await app.start({ options, workerMode: "server", databaseUrl: proxy.url })
      await queue(host, fault, 100)
      proxy[fault]()
      const refused = await host.request("POST", "/admin/usage/events?wait=true", eventsOf("refused", 1)[0])
      expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "1"])

      void host.stop()
      await until("it has stopped", () => !host.running())
      expect(host.logs()).toContain("100 event(s) stay in")
      expect(await rows(fault)).toBe(0)

      await (await app.start({ workerMode: "server" })).stop()
      expect([await rows(fault), await rows("refused")]).toEqual([100, 0])
    },
  )

  // Medusa forks no more processes than there are cores.
  it.runIf(cpus().length >= 2)(
    "loses nothing in a cluster whose worker is killed and whose server is stopped",
    async () => {
      const flags = ["--cluster", "2", "--servers", "1", "--workers", "1"]
      const host = await app.start({ flags, options })
      const workers = () =>
        [...host.logs().matchAll(/Recorded in process (\d+)/g)].map(([, pid]) => Number(pid))
      await until("both listen", () => host.logs().match(/Server is ready/g)!.length === 2, 120_000)
      await until("the worker has recorded", () => workers().length > 0)
      // The worker listens too, and has no routes.
      const post = () =>
        host.request(
          "POST",
          "/admin/usage/events",
          { events: eventsOf("cluster", 10) },
          { connection: "close" },
        )
      await until("the server takes a call", async () => (await post()).status === 202)

      expect(host.logs()).toContain("does not pass SIGTERM on")

      // The primary first, or it would fork a replacement that misses the signal.
      process.kill(host.pid, "SIGTERM")
      process.kill(workers()[0], "SIGKILL")
      await host.stop()
      expect(await rows("cluster")).toBe(10)
      await (await app.start({ workerMode: "server" })).stop()
      expect(await rows("worker")).toBe(workers().length)
    },
  )
})
