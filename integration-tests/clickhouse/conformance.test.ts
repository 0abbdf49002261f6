import { afterAll, beforeAll, describe, expect, test } from "vitest"
import type { RunningModule } from "../harness/module"
import { conformanceChecks, conformanceOptions } from "../../src/providers/conformance"
import { LAYOUTS, useClickHouse } from "./harness"

describe.each(LAYOUTS)("on $name", ({ layout }) => {
  const createDatabases = useClickHouse(layout)

  let databases: Awaited<ReturnType<typeof createDatabases>>
  let modules: RunningModule[]
  let cleanup: () => Promise<void>

  beforeAll(async () => {
    databases = await createDatabases((given) => (cleanup = given))
    const options = { ...conformanceOptions, providers: databases.providers, sink: "clickhouse" }
    modules = [await databases.ledger.start(options), await databases.ledger.start(options)]
  })
  afterAll(() => cleanup())

  for (const { name, run } of conformanceChecks) {
    test(`the ClickHouse sink ${name}`, async () => {
      await run(modules[0].usage, modules[1].usage)
      expect(await databases.ledger.sql("select from usage_log")).toEqual([])
    })
  }
})
