import fs from "node:fs"
import { parse } from "csv-parse/sync"
import * as fc from "fast-check"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { dataPath, hasData } from "../support/data"
import { type App, createTestApp, type Host } from "../support/host"
import { usageUrl } from "../support/routes"

// Azure LLM inference trace 2023 (code), github.com/Azure/AzurePublicDataset, CC BY 4.0.
describe.skipIf(!hasData)("the Azure LLM trace over HTTP", () => {
  const subject = "azure"
  const hour = (hour: number) => `2023-11-16T${hour}:00:00Z`
  let app: App
  let host: Host
  let events: object[]

  beforeAll(async () => {
    const rows = parse<Record<string, string>>(
      fs.readFileSync(dataPath("azure-llm/AzureLLMInferenceTrace_code.csv")),
      {
        columns: true,
      },
    )
    // Requests share milliseconds and have no ids, so the row is the identity.
    events = rows.flatMap((row, index) =>
      ["ContextTokens", "GeneratedTokens"].map((meter) => ({
        meter,
        subject,
        quantity: Number(row[meter]),
        occurredAt: `${row.TIMESTAMP}Z`,
        idempotencyKey: `row-${index}`,
      })),
    )
    const rates = [
      { meter: "ContextTokens", unitAmount: 300, perUnits: 1_000_000 },
      { meter: "GeneratedTokens", unitAmount: 1_500, perUnits: 1_000_000 },
    ]
    app = await createTestApp()
    host = await app.start({ options: { billing: { currency: "usd", rates } } })
  })
  afterAll(() => app?.close())

  async function send(all: object[], batchSize: number) {
    for (let start = 0; start < all.length; start += batchSize) {
      const answer = await host.request("POST", "/admin/usage/events", {
        events: all.slice(start, start + batchSize),
      })
      expect(answer.status).toBe(202)
    }
  }

  async function snapshots(meter: string) {
    const read = async ([from, to]: number[]) => {
      const { body } = await host.request(
        "GET",
        usageUrl("/aggregate", { meter, subject, from: hour(from), to: hour(to) }),
      )
      return { total: body.total, eventCount: body.eventCount, digest: body.digest }
    }
    return Promise.all(
      [
        [18, 20],
        [18, 19],
        [19, 20],
      ].map(read),
    )
  }

  it("gives the published totals, keeps them when sent again, and closes a period that verifies", async () => {
    await send(events, 1_000)
    const context = await snapshots("ContextTokens")
    const generated = await snapshots("GeneratedTokens")
    expect(context.map(({ total }) => total)).toEqual([18_059_974, 15_710_990, 2_348_984])
    expect(generated.map(({ total }) => total)).toEqual([245_896, 213_958, 31_938])
    expect([context[0].eventCount, generated[0].eventCount]).toEqual([8_819, 8_819])

    for (const batchSize of [137, 10_000]) {
      const order = await fc.sample(fc.nat(), { seed: batchSize, numRuns: events.length })
      const shuffled = [...events.keys()].sort((a, b) => order[a] - order[b]).map((index) => events[index])
      await send(shuffled, batchSize)
      expect([await snapshots("ContextTokens"), await snapshots("GeneratedTokens")]).toEqual([
        context,
        generated,
      ])
    }

    const period = { subject, startsAt: hour(18), endsAt: hour(20) }
    const { result } = (await host.request("POST", "/admin/usage/periods/close", period)).body
    expect(result.lines).toMatchObject([
      { amount: 5_417, usageDigest: context[0].digest },
      { amount: 368, usageDigest: generated[0].digest },
      // What the two lines' truncation left over: 0.99 and 0.84 of a cent.
      { type: "rounding", amount: 1 },
    ])
    const verification = await host.request("GET", `/admin/usage/periods/${result.periodId}/verify`)
    expect(verification.body).toMatchObject({ matches: true, recomputedTotal: 5_786 })
  })
})
