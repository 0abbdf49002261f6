import { ModuleProvider } from "@medusajs/framework/utils"
import { ClickHouseSink } from "../../src/providers/clickhouse/service"

/** A store with only the methods that `EventStore` requires, as a third party may have written it. */
class PlainSink extends ClickHouseSink {
  constructor(...given: ConstructorParameters<typeof ClickHouseSink>) {
    super(...given)
    for (const method of ["levels", "measureLines", "totalLines"] as const) delete this["store"][method]
  }
}

export default ModuleProvider("usage", { services: [PlainSink] })
