import { describe, expect, it } from "vitest"
import { runCli } from "../../integration-tests/support/cli"
import { evidenceOf, sampleEvents, sampleEvidence } from "../../integration-tests/support/sample-evidence"

const fileOf = (records) => records.map((record) => `${JSON.stringify(record)}\r\n`).join("")

describe.concurrent("verify", () => {
  it("prints each line's arithmetic and each result's digest", async () => {
    const records = sampleEvidence()
    const { code, stdout } = await runCli(["verify", "-"], { input: `\ufeff${fileOf(records)}` })
    expect(code).toBe(0)
    expect(stdout).toContain("less 500 included leaves 1,000\n      1,000 × $0.02 per 1,000 = $0.02")
    expect(stdout).toContain("5,000 × $0.15 per 1,000 = $0.75\n      less $0.45 billed before")
    expect(stdout).toMatch(/All results +\$25\.77/)
    for (const { result } of records.slice(1, 3)) expect(stdout).toContain(result.digest)
  })

  it("shows quantities with the decimals that the period keeps, under its digest", async () => {
    const terms = {
      currency: "usd",
      rates: [{ meter: "exports", unitAmount: 200, perUnits: 1000, includedUnits: 500 }],
      decimals: { exports: 3 },
    }
    const input = fileOf(evidenceOf([{ ...sampleEvents[0], quantity: 2250 }], terms))
    expect((await runCli(["verify", "-"], { input })).stdout).toContain(
      "2.25: the sum of 1 event\n      less 0.5 included leaves 1.75\n      1.75 × $2.00 = $3.50",
    )
    const altered = await runCli(["verify", "-"], { input: input.replace('"exports":3', '"exports":2') })
    expect(altered.code).toBe(1)
  })

  it("keeps a file's control characters from the terminal", async () => {
    const terms = { currency: "jpy", baseAmount: 1200 }
    const input = fileOf(
      evidenceOf([{ ...sampleEvents[0], meter: "a\x1b[2J\x9b\u2028" }], terms, "b\nVERIFIED\u202e"),
    )
    const { code, stdout } = await runCli(["verify", "-"], { input })
    expect(code).toBe(0)
    expect(stdout).toContain("a\\u001b[2J\\u009b\\u2028")
    expect(stdout).toContain("b\\u000aVERIFIED\\u202e")
    expect(stdout).toContain("¥1,200")
  })

  it("exits with 1 for a file that fails, and with 2 for none", async () => {
    const cut = await runCli(["verify", "-"], { input: fileOf(sampleEvidence()).slice(0, -90) })
    expect(cut).toMatchObject({ code: 1, stdout: expect.stringMatching(/^FAILED[^]*truncated/) })
    expect(await runCli(["verify", "missing.ndjson"])).toMatchObject({ code: 2, stdout: "" })
  })
})

describe.concurrent("import --dry-run", () => {
  const input = Buffer.from("meter;subject;quantity\nm;Zoë;1\nm;b;x\n", "latin1")
  const args = ["import", "-", "--dry-run", "--occurred-at", "2026-03-04T17:05:00Z"]

  it("never reads another encoding as UTF-8", async () => {
    expect(await runCli(args, { input })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--encoding"),
    })
  })

  it("checks every row with no server", async () => {
    const run = await runCli([...args, "--encoding", "windows-1252"], { input })
    expect(run).toMatchObject({
      code: 1,
      stdout: "2 rows read: 1 event to send, 1 row refused. Nothing was sent.\n",
    })
    expect(run.stderr).toContain('"subject":"Zoë"')
  })
})
