import fs from "node:fs"
import path from "node:path"
import { afterAll, beforeAll, expect, it, vi } from "vitest"
import { query } from "../harness/postgres"
import { UsageClient } from "../../src/client"
import { runCli } from "../support/cli"
import { createTestApp } from "../support/host"

const ALL = { from: new Date(0), to: "2100-01-01T00:00:00Z" }
const AT = "2026-03-04T10:00:00.123Z"
const options = {
  meters: { seats: { aggregation: "max" } },
  billing: { currency: "usd", rates: [{ meter: "seats", unitAmount: 500 }] },
}

const apps = []
let first, second

async function install() {
  const app = await createTestApp()
  apps.push(app)
  const host = await app.start({ options })
  const { url, apiKey } = host
  const cli = (args, more = {}) => runCli([...args, "--url", url], { apiKey, ...more })
  return { app, host, cli, client: new UsageClient({ url, apiKey }) }
}

beforeAll(async () => void ([first, second] = await Promise.all([install(), install()])))
afterAll(() => Promise.all(apps.map((app) => app.close())))

it("finishes a killed import when it is run again", async () => {
  const rows = Array.from({ length: 30_000 }, (_, index) => `resumed,cus_${index % 7},${index % 3},${AT}\n`)
  const input = `meter,subject,quantity,occurredAt\n${rows.join("")}`
  const count = async () => (await first.client.aggregate({ meter: "resumed", ...ALL })).eventCount
  const kill = new AbortController()
  const killed = first.cli(["import", "-"], { input: input.slice(0, input.length / 2), signal: kill.signal })
  await vi.waitUntil(count, { timeout: 60_000, interval: 10 })
  kill.abort()
  expect((await killed).code).toBeNull()
  expect(await count()).toBeLessThan(30_000)

  expect(await first.cli(["import", "-"], { input })).toMatchObject({ code: 0, stderr: "" })
  expect(await first.client.aggregate({ meter: "resumed", ...ALL })).toMatchObject({
    eventCount: 30_000,
    total: 30_000,
  })
  const { stdout } = await first.cli(["export", "--meter", "resumed", "--format", "ndjson"])
  expect(new Set(stdout.trim().split("\n")).size).toBe(30_000)
})

it("keeps the rest of a batch when the server refuses a row", async () => {
  const rows = ["batch,1,a", "seats,-1,b", "batch,2,c", "batch,5,a", "batch,1,a", "batch,x,d"]
  const run = await first.cli(["import", "-", "--subject", "refusals", "--occurred-at", AT], {
    input: `meter,quantity,idempotency_key\n${rows.join("\n")}`,
  })
  expect(run).toMatchObject({
    code: 1,
    stdout: "6 rows read: 2 events written, 1 duplicate, 3 rows refused.\n",
  })
  expect(run.stderr).toMatch(/line 3: quantity: "seats" is not a sum/)
  expect(run.stderr).toMatch(/line 5: its identity is already in the log/)
})

it.each(["csv", "ndjson"])(
  "gives another installation the same keys and digests through %s",
  async (format) => {
    const subject = `=cmd|${format}`
    const { keys } = await first.client.send([
      { meter: "seats", subject, quantity: 9, occurredAt: AT },
      { meter: "seats", subject, quantity: 3, source: "'+1", metadata: { note: 'a "b",\r\nc;\u2028' } },
      {
        meter: "@odd",
        subject,
        quantity: -2,
        source: "1.5E+10",
        properties: { big: 1e21, é: [null], 10: 1, 9: 2 },
      },
    ])
    expect(
      (await first.host.request("POST", "/admin/usage/corrections", { key: keys[0] })).status,
    ).toBeLessThan(300)
    const file = path.join(first.app.dir, `events.${format}`)
    const exported = await first.cli([
      "export",
      "--meter",
      "seats",
      "--meter",
      "@odd",
      "--subject",
      subject,
      "-o",
      file,
    ])
    expect(exported).toMatchObject({ code: 0, stderr: "Exported 4 events.\n" })
    if (format === "csv") expect(fs.readFileSync(file, "utf8")).toContain(",'@odd,'=cmd|csv,-2,")

    expect(await second.cli(["import", file])).toMatchObject({ code: 0, stderr: "" })
    for (const meter of ["seats", "@odd"]) {
      const [there, here] = await Promise.all(
        [first, second].map(async ({ client }) => ({
          digest: (await client.aggregate({ meter, subject, ...ALL })).digest,
          events: (await client.listEvents({ meter, subject, ...ALL })).events.map(
            ({ recordedAt, ...event }) => event,
          ),
        })),
      )
      expect(here).toEqual(there)
    }
    expect((await first.cli(["import", file])).stdout).toContain("0 events written, 4 duplicates")
  },
)

it("keeps the keys of a table dumped as PostgreSQL writes it", async () => {
  const event = { meter: "api_request", subject: "cus_01", quantity: 3, idempotencyKey: "req_9" }
  const [{ row }] = await query(
    first.app.databaseUrl,
    `select concat_ws(',', 'uev_f90ad0ebe9d0da7f1c31d03452422228b1acebd217c64a7280f432c085c14fa5',
       'api_request,cus_01', 3::numeric, '${AT}'::timestamptz, '', '') as row`,
  )
  const input = `key,meter,subject,quantity,occurred_at,source,properties\n${row}\n`
  expect((await first.cli(["import", "-"], { input })).stdout).toContain("1 event written")
  expect((await first.client.send(event)).statuses).toEqual(["duplicate"])
})

it("leaves an earlier export alone when the new one fails", async () => {
  const file = path.join(first.app.dir, "kept.csv")
  fs.writeFileSync(file, "earlier")
  const run = await first.cli(["export", "--meter", "seats", "-o", file], { apiKey: "sk_wrong" })
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("refused the API key") })
  expect(fs.readFileSync(file, "utf8")).toBe("earlier")
})
