import fs from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { dataPath, hasData } from "../support/data"
import { type App, createTestApp, type Host } from "../support/host"
import { ALL_TIME, usageUrl } from "../support/routes"

type Example = { type: string; data?: unknown }

// The examples of the JSON event format, github.com/cloudevents/spec, Apache-2.0.
describe.skipIf(!hasData)("the CloudEvents specification's examples", () => {
  let app: App
  let host: Host
  let examples: (Example | Example[])[]

  beforeAll(async () => {
    examples = JSON.parse(fs.readFileSync(dataPath("cloudevents/json-format-examples.json"), "utf8"))
    app = await createTestApp()
    // The examples' data holds a number that is no quantity.
    const meters = Object.fromEntries(examples.flat().map(({ type }) => [type, { quantity: 1 }]))
    host = await app.start({ options: { meters: { ...meters, f1_tokens: { quantity: "tokens" } } } })
  })
  afterAll(() => app?.close())

  const post = (body: object) =>
    host.request("POST", "/admin/usage/events", body, {
      "content-type": `application/cloudevents${Array.isArray(body) ? "-batch" : ""}+json`,
    })

  it("refuses each for its missing subject, but takes the empty batch", async () => {
    for (const example of examples) {
      const { status, body } = await post(example)
      if (Array.isArray(example) && example.length === 0) expect([status, body.accepted]).toEqual([202, 0])
      else expect([status, body.message]).toEqual([400, expect.stringContaining("subject: is required")])
    }
  })

  it.each([
    ["cloudevent-value.json", "f1_tokens", 640],
    ["cloudevent-as-json.json", "f12", 3],
    ["quantity-as-text.json", "f13", 12],
  ])("counts the producer's %s", async (file, meter, total) => {
    await host.request("POST", "/admin/usage/events", fs.readFileSync(dataPath(`imports/${file}`)))
    const url = usageUrl("/aggregate", { meter, subject: "acme", ...ALL_TIME })
    expect((await host.request("GET", url)).body.total).toBe(total)
  })

  it("refuses a producer's ids that a number cannot hold", async () => {
    const file = fs.readFileSync(dataPath("imports/long-number-ids.ndjson"))
    const { body } = await host.request("POST", "/admin/usage/events", file, {
      "content-type": "application/x-ndjson",
    })
    expect(body.message).toMatch(/^line 1: properties: .* in "user".*send it as text/)
  })

  it("given a subject, counts 1 where data is an object and names data elsewhere", async () => {
    const totals = []
    for (const [index, example] of examples.flat().entries()) {
      const subject = `example_${index}`
      const { status, body } = await post({ ...example, subject })
      if (typeof example.data === "object") expect(status).toBe(202)
      else expect([status, body.message]).toEqual([400, expect.stringMatching(/^data/)])
      const url = usageUrl("/aggregate", { meter: example.type, subject, ...ALL_TIME })
      totals.push((await host.request("GET", url)).body.total)
    }
    expect(totals).toEqual([0, 0, 1, 0, 0, 0, 0, 1])
  })
})
