import Module, { createRequire } from "node:module"
import path from "node:path"
import clickhouse from "../../src/providers/clickhouse"
import type { ClickHouseSinkOptions } from "../../src/providers/clickhouse"
import { ROOT } from "./paths"

const SOURCE = path.join(ROOT, "src/providers/clickhouse/index.ts")

// Medusa loads a provider with Node's own `require`, which under Vitest cannot read TypeScript.
createRequire(SOURCE).cache[SOURCE] ??= Object.assign(new Module(SOURCE), {
  exports: clickhouse,
  loaded: true,
})

/** An entry of `providers` for a module that runs from source. */
export function clickHouseProvider(options: ClickHouseSinkOptions) {
  return { resolve: SOURCE, id: "clickhouse", options }
}
