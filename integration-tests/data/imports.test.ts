import fs from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { UsageClient } from "../../src/client"
import { runCli } from "../support/cli"
import { dataPath, hasData } from "../support/data"
import { createTestApp } from "../support/host"

const AT = "2026-12-10T10:00:00Z"
const ALL = { from: new Date(0), to: "2100-01-01T00:00:00Z" }
const CLOUD_EVENT = "--map meter=type --id id"
const LOG = "--subject s --quantity 1 --map occurredAt=time"

/** A file, its flags, and the total that each meter then has. */
const COUNTED = [
  ["total-row.csv", `--meter total --subject s --occurred-at ${AT} --map quantity=tokens`, { total: 1000 }],
  [
    "nested-quantity.ndjson",
    "--meter nested --map subject=account --map occurredAt=at --id id --map quantity=properties.tokens",
    { nested: 500 },
  ],
  ["fractions.csv", "--meter gb --scale 1000", { gb: 2250 }],
  [
    "no-header.csv",
    "--no-header --meter calls --map subject=1 --map occurredAt=2 --map quantity=3 --time-zone UTC",
    { calls: 60 },
  ],
  [
    "idle-day.csv",
    "--map subject=project --map occurredAt=day --time-zone UTC --meter-column in --meter-column out",
    { in: 10, out: 5 },
  ],
  ["access-log.csv", "--meter bytes", { bytes: 512 }],
  [
    "cloudevent-value.json",
    `${CLOUD_EVENT} --map occurredAt=time --map quantity=data.tokens`,
    { f1_tokens: 640 },
  ],
  ["cloudevent-as-json.json", `${CLOUD_EVENT} --occurred-at ${AT} --map quantity=data.quantity`, { f12: 3 }],
  ["quantity-as-text.json", `${CLOUD_EVENT} --occurred-at ${AT} --map quantity=data.quantity`, { f13: 12 }],
]

const REFUSED = [
  ["long-number-ids.ndjson", "", 'holds 1234567890123456782 in "user"'],
  ["number-property.csv", "--property user", "user:number or user:text"],
  ["boolean-property.csv", "--property batch", "batch:boolean or batch:text"],
]

const LOGS = ["split-log-1.csv", "split-log-2.csv"]

describe.skipIf(!hasData)("files as they really come", () => {
  let app, host, client
  beforeAll(async () => {
    app = await createTestApp()
    host = await app.start({ options: { meters: { users: { aggregation: "unique", property: "user" } } } })
    client = new UsageClient({ url: host.url, apiKey: host.apiKey })
  })
  afterAll(() => app?.close())

  const importFile = (file, flags) =>
    runCli(["import", dataPath("imports", file), "--url", host.url, ...flags.split(" ").filter(Boolean)], {
      apiKey: host.apiKey,
    })
  const totalOf = async (meter, more = {}) => (await client.aggregate({ meter, ...ALL, ...more })).total

  it("has a case for every file", () => {
    const tested = [...[...COUNTED, ...REFUSED].map(([file]) => file), ...LOGS, "README.md"]
    expect(tested.sort()).toEqual(fs.readdirSync(dataPath("imports")).sort())
  })

  it.each(COUNTED)("counts %s", async (file, flags, totals) => {
    const { code, stdout } = await importFile(file, flags)
    expect(code).toBe(0)
    expect(stdout.includes("Left out 1 row of totals.")).toBe(file === "total-row.csv")
    for (const [meter, total] of Object.entries(totals)) expect(await totalOf(meter)).toBe(total)
  })

  it.each(REFUSED)("refuses %s", async (file, flags, why) => {
    expect(await importFile(file, flags)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("0 events written"),
      stderr: expect.stringContaining(why),
    })
  })

  it("makes a number the same user as a live event does", async () => {
    await importFile("number-property.csv", "--property user:number=user")
    const live = `{"meter":"users","subject":"f3","quantity":1,"idempotencyKey":"live","properties":{"user":42}}`
    const answer = await fetch(`${host.url}/admin/usage/events?wait=true`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`${host.apiKey}:`)}`, "content-type": "application/json" },
      body: `{"events":[${live}]}`,
    })
    expect(answer.ok).toBe(true)
    expect(await client.aggregate({ meter: "users", ...ALL })).toMatchObject({ total: 1, eventCount: 2 })
  })

  it("makes a boolean that a filter matches", async () => {
    await importFile("boolean-property.csv", "--property batch:boolean=batch")
    expect(await totalOf("m", { properties: { batch: true } })).toBe(100)
  })

  it("counts both rotated logs with an id, and names the cause without one", async () => {
    for (const file of [...LOGS, LOGS[0]]) await importFile(file, `${LOG} --meter with --id time --id path`)
    expect(await totalOf("with")).toBe(2)

    await importFile(LOGS[0], `${LOG} --meter without`)
    const { stdout } = await importFile(LOGS[1], `${LOG} --meter without`)
    expect(stdout).toMatch(/1 duplicate had no id[^]*left out[^]*--id COLUMN/)
  })
})
