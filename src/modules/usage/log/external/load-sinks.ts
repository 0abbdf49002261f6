import { moduleProviderLoader } from "@medusajs/framework/modules-sdk"
import type { MedusaContainer } from "@medusajs/framework/types"
import postgres from "../../../../providers/postgres"
import { meterOptions, POSTGRES_SINK } from "../../options"
import type { UsageOptions } from "../../options"
import type { UsageSink } from "../sink"
import { Sinks } from "./routed-log"

export type SinkOptions = Pick<UsageOptions, "providers" | "meters" | "sink">

type SinkClass = new (cradle: object, options: unknown, id: string) => UsageSink

export async function loadSinks(container: MedusaContainer, options: SinkOptions): Promise<Sinks> {
  const providers = [{ resolve: postgres, id: POSTGRES_SINK }, ...options.providers]
  const loaded = new Map<string, UsageSink>()
  await moduleProviderLoader({
    container,
    providers,
    registerServiceFn: async (Sink: SinkClass, _, provider) => {
      loaded.set(provider.id, new Sink(container.cradle, provider.options ?? {}, provider.id))
    },
  })
  return new Sinks(
    new Map(providers.map(({ id }) => [id, loaded.get(id)!])),
    (meter) => meterOptions(options, meter).sink,
  )
}
