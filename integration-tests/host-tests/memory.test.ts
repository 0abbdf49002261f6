import path from "node:path"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { type App, createTestApp, type Host } from "../support/host"
import { journalFiles } from "../support/journal"
import { rowsOf } from "../support/outage"
import { type Proxy, startProxy } from "../support/proxy"
import { SLOW } from "../support/slow"
import { until } from "../support/until"

const PATIENCE_MS = 180_000

describe.runIf(SLOW)("with a heap of 512 MB", { timeout: 2 * PATIENCE_MS }, () => {
  let app: App
  let proxy: Proxy
  let host: Host
  const start = () => app.start({ databaseUrl: proxy.url, env: { NODE_OPTIONS: "--max-old-space-size=512" } })
  beforeAll(async () => {
    app = await createTestApp({ sources: [path.join(__dirname, "fixtures/memory")] })
    proxy = await startProxy(app.databaseUrl)
    host = await start()
  })
  afterAll(() => app.close().then(proxy.close))

  async function run(name: string, count: number, subject = name): Promise<Record<string, number>> {
    const answer = await host.request("POST", `/test/memory/${name}`, { subject, count }).catch(() => null)
    expect(answer?.status, host.logs().slice(-2_000)).toBe(200)
    return answer!.body
  }

  async function expectStored(subject: string, count: number) {
    await until("the journal is empty", () => journalFiles(app.journalDir).length === 0, PATIENCE_MS)
    expect(await rowsOf(app.databaseUrl, subject)).toBe(count)
  }

  it("replays, after a kill, one call of 6,000 events of 20 KiB", async () => {
    proxy.refuse()
    expect(await run("one-call", 6_000)).toEqual({ accepted: 1 })
    await host.kill()
    proxy.restore()
    host = await start()
    await expectStored("one-call", 6_000)
  })

  it.each(["one-call", "one-call-that-waits"])("stores such a call: %s", async (name) => {
    expect(await run(name, 6_000, `${name} stored`)).toEqual({ accepted: 1 })
    await expectStored(`${name} stored`, 6_000)
  })

  it("refuses a call that could not fit", async () => {
    expect(await run("one-call", 10_000, "too large")).toEqual({ too_large: 1 })
  })

  it("refuses what it has no room for in an outage, and stores the rest afterwards", async () => {
    proxy.refuse()
    const { accepted, ...refused } = await run("records-in-turn", 8_400).finally(proxy.restore)
    expect(refused).toEqual({ unavailable: 8_400 - accepted })
    await expectStored("records-in-turn", accepted)
  })

  it("settles past a full buffer in an outage, but not without end", async () => {
    expect(await run("reserves", 12_000)).toEqual({ accepted: 12_000 })
    proxy.refuse()
    const { accepted, ...refused } = await run("settles", 12_000).finally(proxy.restore)
    expect(refused).toEqual({ unavailable: 12_000 - accepted })
    await expectStored("settles", accepted)
  })

  it("takes 50,000 keyed consumes with 4 KiB of properties", async () => {
    expect(await run("consumes-in-turn", 50_000)).toEqual({ accepted: 50_000 })
    await expectStored("consumes-in-turn", 50_000)
  })

  it.each([
    ["records-at-once", 20_000],
    ["consumes-at-once", 50_000],
  ])("refuses the excess of calls that nobody awaits: %s", async (name, count) => {
    const { accepted, ...refused } = await run(name, count)
    expect(refused).toEqual({ unavailable: count - accepted })
    await expectStored(name, accepted)
  })
})
