import { benchClickHouse } from "./clickhouse"
import type { Bench } from "./tools"

export async function clickhouse(bench: Bench): Promise<void> {
  const sizes = { monthEvents: bench.size(1_000_000), ingestEvents: bench.size(500_000) }
  for (const { name, unit, ours, postgres } of await benchClickHouse(bench.postgresUrl, sizes)) {
    bench.report.add({ name, unit, ours, other: postgres })
  }
}
