import { readdirSync, readFileSync } from "node:fs"
import { describe, expect, test } from "vitest"
import { canonicalJson } from "../../src/core/json"
import { useLedger } from "../module/harness"
import { dataPath, hasData } from "../support/data"

const read = (...parts) => readFileSync(dataPath(...parts), "utf8")

describe.skipIf(!hasData)("published vectors", () => {
  const ledger = useLedger()

  test("events get their published keys", async () => {
    const { cases } = JSON.parse(read("key-vectors.json"))
    const { keys } = await ledger.usage.record(cases.map(({ event }) => event))
    expect(keys).toEqual(cases.map(({ key }) => key))
    expect(keys.length).toBeGreaterThan(0)
  })

  test("properties are stored as their RFC 8785 text", async () => {
    const files = readdirSync(dataPath("jcs", "input"))
    expect(files.length).toBeGreaterThan(0)
    for (const file of files) {
      const value = JSON.parse(read("jcs", "input", file))
      const canonical = read("jcs", "output", file)
      expect(canonicalJson(value), file).toBe(canonical)
      const { keys } = await ledger.usage.record(
        { meter: "jcs", subject: file, quantity: 1, properties: { value } },
        { wait: true },
      )
      const [row] = await ledger.sql("select properties from usage_log where key = decode($1, 'hex')", [
        keys[0].slice(4),
      ])
      expect(row.properties, file).toBe(`{"value":${canonical}}`)
    }
  })
})
