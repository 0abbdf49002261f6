import { expect, inject, it } from "vitest"
import { run } from "../harness/child"
import { ROOT } from "../harness/paths"

it("runs the demo to its end, and each scene shows what it claims", async () => {
  const env = { ...process.env, DATABASE_URL: inject("postgresUrl") }
  const output = await run(process.execPath, ["--import", "tsx", "demo/run.ts"], { cwd: ROOT, env })

  expect(output).toMatch(/cus_atlas +[1-9][\d,]+ +\d+ +usnap_[0-9a-f]{64}/)
  expect(output).toContain("0 added, 0 digests changed")
  expect(output.match(/matches \w+, settled \w+/g)).toEqual([
    "matches true, settled true",
    "matches false, settled false",
    "matches false, settled true",
  ])
  expect(output).toMatch(/Clear history +0 +7 +84 +over the limit/)
  expect(output).toMatch(/erasing the account +0 +0 +0 +no counter/)
  expect(output).toMatch(/20 calls at once +14 +6 +\$0.11 +insufficient_credit/)
  expect(output).toMatch(/10 calls at once +10 +0 +\$3.76/)
  expect(output).toMatch(/Prepaid credit.* -€25.00/)
  expect(output).toMatch(/total, captured +€38.08/)
  expect(output).toContain("has the order's digest: true")
})
