import Module, { createRequire } from "node:module"
import path from "node:path"
import clickhouse from "../../src/providers/clickhouse"
import type { ClickHouseSinkOptions } from "../../src/providers/clickhouse"
import { ROOT } from "./paths"

/** Medusa loads a provider with Node's own `require`, which under Vitest cannot read TypeScript. */
export function providerFromSource(file: string, exports: object): string {
  createRequire(file).cache[file] ??= Object.assign(new Module(file), { exports, loaded: true })
  return file
}

const SOURCE = providerFromSource(path.join(ROOT, "src/providers/clickhouse/index.ts"), clickhouse)

/** An entry of `providers` for a module that runs from source. */
export function clickHouseProvider(options: ClickHouseSinkOptions) {
  return { resolve: SOURCE, id: "clickhouse", options }
}
