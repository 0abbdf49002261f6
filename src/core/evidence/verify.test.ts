import { createHash } from "node:crypto"
import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import {
  evidenceOf,
  sampleEvidence,
  sampleEvidenceOfVersion2,
  sampleEvents,
} from "../../../integration-tests/support/sample-evidence"
import { digestOf } from "../digests/digest"
import { verifyEvidence } from "./verify"

const verify = (records) => verifyEvidence(records.map((record) => JSON.stringify(record)))
const problemsOf = async (records) => (await verify(records)).problems.join("\n")

/** Every document that differs from `value` by one changed, removed, added or swapped value. */
function* mutationsOf(value) {
  if (value === null) return yield* ["", {}, 0, false]
  if (typeof value === "boolean") return yield !value
  if (typeof value === "number") return yield* [value + 1, value - 1, String(value), null]
  if (typeof value === "string") {
    const changed = [
      value.replace(/.$/, (last) => (last === "0" ? "1" : "0")),
      `${value} `,
      value.toUpperCase(),
    ]
    return yield* [...changed, value.replace(".000Z", "Z"), null].filter((other) => other !== value)
  }
  if (Array.isArray(value)) {
    yield [...value, {}]
    for (const [index, item] of value.entries()) {
      yield value.toSpliced(index, 1)
      yield value.toSpliced(index, 0, item)
      if (index > 0 && JSON.stringify(item) !== JSON.stringify(value[index - 1])) {
        yield value.toSpliced(index - 1, 2, item, value[index - 1])
      }
      for (const other of mutationsOf(item)) yield value.with(index, other)
    }
    return
  }
  yield { ...value, added: 1 }
  yield { ...value, ["__proto__"]: 1 }
  for (const name of Object.keys(value)) {
    yield { ...value, [name]: undefined }
    for (const other of mutationsOf(value[name])) yield { ...value, [name]: other }
  }
}

describe("verifyEvidence", () => {
  it("accepts a file with an adjustment, and reports its results", async () => {
    const report = await verify(sampleEvidence())
    expect(report).toMatchObject({ ok: true, problems: [], eventCount: sampleEvents.length })
    expect(report.results.map((result) => result.total)).toEqual([1000 + 45 + 2 + 1500, 30])
  })

  it("still gives a bill of version 1 the digest that release 0.1.0 printed for it", async () => {
    const { results } = await verify(evidenceOf(sampleEvents.slice(1, -1)))
    expect(results[0].digest).toBe("uper_3e3af7bee0c086af3798ebf6956c518840681831665124889bdfd4b9debf9c3c")
  })

  it("accepts a period without events", async () => {
    expect((await verify(evidenceOf([]))).ok).toBe(true)
  })

  it("hashes the documented bytes", () => {
    const sha = (bytes) => createHash("sha256").update(bytes).digest()
    const key = "ab".repeat(32)
    const event = {
      ...sampleEvents[0],
      key: `uev_${key}`,
      quantity: -2,
      source: "é",
      properties: { b: 1, a: 2 },
    }
    const instant = Date.parse(event.occurredAt).toString(16).padStart(16, "0")
    const leaf = Buffer.concat([
      Buffer.from(`${instant}${key}fffffffffffffffe`, "hex"),
      Buffer.from('é\x1f{"a":2,"b":1}'),
    ])
    expect(evidenceOf([event])[1].hours.flatMap(Object.values)).toEqual([sha(sha(leaf)).toString("hex")])
  })

  it("fails once any value is changed, added, removed or moved", async () => {
    const passed = []
    let tried = 0
    for (const records of mutationsOf(sampleEvidence())) {
      tried++
      if ((await verify(records)).ok) passed.push(JSON.stringify(records))
    }
    expect(tried).toBeGreaterThan(1000)
    expect(passed).toEqual([])
  }, 60_000)

  it("accepts version 2, with a base in advance and an adjustment for a changed input", async () => {
    const { problems, results } = await verify(sampleEvidenceOfVersion2())
    expect(problems).toEqual([])
    const amounts = results.map(({ lines }) =>
      lines.map(({ type, amount }) => `${type} ${amount}`).join(", "),
    )
    expect(amounts.slice(0, 2)).toEqual([
      "base 645",
      "base -145, usage 45, usage 2, usage 750, usage 3, usage 0, rounding 1, discount -100, minimum 799",
    ])
    expect(results.map(({ revision }) => revision)).toEqual([-1, 0, 1, 2])
  })

  it("fails once any input, or anything in a base in advance, is changed", async () => {
    const records = sampleEvidenceOfVersion2()
    const changed = [
      ...mutationsOf(records[0]).map((header) => records.with(0, header)),
      ...mutationsOf(records[1]).map((advance) => records.with(1, advance)),
      ...[2, 4].flatMap((at) => [
        ...mutationsOf(records[at].result.inputs).map((inputs) =>
          records.with(at, { ...records[at], result: { ...records[at].result, inputs } }),
        ),
      ]),
    ]
    expect(changed.length).toBeGreaterThan(300)
    for (const file of changed) expect((await verify(file)).ok).toBe(false)
  }, 60_000)

  it.each([
    [(inputs) => (inputs.share.ms *= 2), "line seats: amount is 750 but should be 1500"],
    [(inputs) => (inputs.advance.unusedMs = 0), "line base amount: nothing in the file gives this line"],
    [(inputs) => (inputs.advance.ms += 1), "does not take the base in advance as it was billed"],
    [(inputs) => (inputs.includedUnits[1] = 2000), "line tokens: amount is 2 but should be 0"],
    [(inputs) => (inputs.prior.totals[1] = "700"), "line tokens: amount is 2 but should be 3"],
  ])("catches a changed input under a digest that was made to fit (%#)", async (change, problem) => {
    const records = sampleEvidenceOfVersion2()
    const { result } = records[2]
    change(result.inputs)
    result.digest = digestOf("uper", { ...result, digest: undefined })
    expect(await problemsOf(records)).toContain(problem)
  })

  it("never throws on a damaged file", async () => {
    const file = sampleEvidence()
      .map((record) => JSON.stringify(record))
      .join("\n")
    await fc.assert(
      fc.asyncProperty(fc.nat(file.length - 1), fc.constantFrom(...'x9"{}[],:-\n'), async (at, character) => {
        const damaged = file.slice(0, at) + character + file.slice(at + 1)
        expect((await verifyEvidence(damaged.split("\n"))).ok).toBe(damaged === file)
      }),
      { seed: 4, numRuns: 300 },
    )
  })

  it("names the result, the line and the hour of a changed event", async () => {
    const records = sampleEvidence()
    records.find((record) => record.revision === 1).quantity++
    const problems = await problemsOf(records)
    expect(problems).toContain(
      'Result 1, line tokens (model = "large"): the events differ from those billed in the hour from 2026-03-09T10:00:00.000Z',
    )
    expect(problems).not.toContain("Result 0")
  })

  it("tells a changed hour hash from a changed event", async () => {
    const records = sampleEvidence()
    records[1].hours[0]["2026-03-02T09:00:00.000Z"] = "00"
    expect(await problemsOf(records)).toMatch(/events are intact.*2026-03-02T09:00/)
  })

  it("catches a wrong amount under a digest that was made to fit", async () => {
    const records = sampleEvidence()
    const result = records[1].result
    result.lines[1].amount += 100
    result.total += 100
    result.digest = digestOf("uper", { ...result, digest: undefined })
    expect(await problemsOf(records)).toContain("amount is 145 but should be 45")
  })

  it("refuses a repeated field, which another reader might believe", async () => {
    const lines = sampleEvidence().map((record) => JSON.stringify(record))
    lines[3] = lines[3].replace('"quantity"', '"quantity":999,"quantity"')
    expect((await verifyEvidence(lines)).problems[0]).toContain("Line 4 of the file: a field is repeated")
  })

  it("says when a file is cut short, empty or something else", async () => {
    const lines = sampleEvidence().map((record) => JSON.stringify(record))
    for (const cut of [lines.slice(0, -1), [...lines.slice(0, 4), lines[4].slice(0, 30)]]) {
      expect((await verifyEvidence(cut)).problems.at(-1)).toContain("truncated")
    }
    expect((await verifyEvidence([])).problems).toEqual(["The file is empty."])
    expect((await verifyEvidence(["a,b"])).problems[0]).toContain("not an evidence file")
  })

  it("takes a byte order mark, CRLF and a final empty line", async () => {
    const file = `\ufeff${sampleEvidence()
      .map((record) => `${JSON.stringify(record)}\r\n`)
      .join("")}`
    expect((await verifyEvidence(file.split("\n"))).ok).toBe(true)
  })
})
