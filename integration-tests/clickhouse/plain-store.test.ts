import path from "node:path"
import { expect, test } from "vitest"
import { providerFromSource } from "../harness/clickhouse-provider"
import { conformanceOptions } from "../../src/providers/conformance"
import { LEDGER_CHECKS } from "../../src/providers/conformance/ledger-checks"
import { LEVEL_CHECKS } from "../../src/providers/conformance/level-checks"
import { useClickHouse } from "./harness"
import plain from "./plain-store"

const createDatabases = useClickHouse()
const resolve = providerFromSource(path.join(__dirname, "plain-store.ts"), plain)

test.each([LEVEL_CHECKS.at(-1)!, LEDGER_CHECKS[0]])(
  "a store without the optional methods $name",
  async ({ run }) => {
    const { ledger, clickhouse } = await createDatabases()
    const providers = [{ resolve, id: "plain", options: clickhouse.options }]
    await run((await ledger.start({ ...conformanceOptions, providers, sink: "plain" })).usage)
    expect(await ledger.sql("select from usage_log")).toEqual([])
  },
)
