import { readFileSync } from "node:fs"
import path from "node:path"
import { expect, test } from "vitest"
import { useLedger } from "./harness"

const page = readFileSync(path.resolve(__dirname, "../../docs/reference/digests.md"), "utf8")
const ledger = useLedger()

test("the vectors in docs/reference/digests.md hold", async () => {
  const meter = "api_request"
  const events = JSON.parse(/```json\n(.*?)```/s.exec(page)![1]).map((event) => ({ ...event, meter }))
  expect((await ledger.usage.record(events)).keys).toEqual(page.match(/uev_[0-9a-f]{64}/g))

  const snapshots = [...page.matchAll(/^\| `(\{.*\})` +\| (\d+) +\| `(usnap_\w+)`/gm)]
  expect(snapshots).toHaveLength(4)
  for (const [, selection, total, digest] of snapshots) {
    const query = {
      meter,
      from: "2026-08-01T00:00:00Z",
      to: "2026-09-01T00:00:00Z",
      ...JSON.parse(selection),
    }
    expect(await ledger.usage.aggregate(query)).toMatchObject({ total: Number(total), digest })
  }
})
