import { moduleProviderLoader } from "@medusajs/framework/modules-sdk"
import type { MedusaContainer } from "@medusajs/framework/types"
import { POSTGRES_SINK } from "../../options"
import type { UsageOptions } from "../../options"
import { PostgresLog } from "../postgres/postgres-log"
import type { UsageSink } from "../sink"

/** By id, with Postgres first. */
export type Sinks = Map<string, UsageSink>

type SinkClass = new (cradle: object, options: unknown, id: string) => UsageSink

export async function loadSinks(
  container: MedusaContainer,
  providers: UsageOptions["providers"],
): Promise<Sinks> {
  const loaded: Sinks = new Map()
  await moduleProviderLoader({
    container,
    providers,
    registerServiceFn: async (Sink: SinkClass, _, provider) => {
      loaded.set(provider.id, new Sink(container.cradle, provider.options ?? {}, provider.id))
    },
  })
  return new Map<string, UsageSink>([
    [POSTGRES_SINK, new PostgresLog(true)],
    ...providers.map(({ id }) => [id, loaded.get(id)!] as const),
  ])
}
