import { moduleProviderLoader } from "@medusajs/framework/modules-sdk"
import type { MedusaContainer } from "@medusajs/framework/types"
import postgres from "../../providers/postgres"
import { byOwner } from "./moves/by-owner"
import { RoutedSink } from "./moves/routed-sink"
import { meterOptions, POSTGRES_SINK } from "./options"
import type { UsageOptions } from "./options"
import type { UsageSink } from "./sink"

export type SinkOptions = Pick<UsageOptions, "providers" | "meters" | "sink">

/** The sinks, and which of them serves a meter. */
export class Sinks {
  private readonly routed = new Map<string, UsageSink>()

  constructor(
    /** The providers themselves. Unlike those of `all` and `of`, they do not follow a meter that has moved. */
    readonly byId: Map<string, UsageSink>,
    private readonly options: SinkOptions,
  ) {
    for (const id of byId.keys()) {
      this.routed.set(id, new RoutedSink(id, byId, (meter) => meterOptions(options, meter).sink === id))
    }
  }

  get all(): UsageSink[] {
    return [...this.routed.values()]
  }

  of(meter: string): UsageSink {
    return this.routed.get(meterOptions(this.options, meter).sink)!
  }

  /** Gives each sink its own items, and returns the answers in the items' order. */
  async dispatch<Item extends { meter: string }, Answer>(
    items: Item[],
    ask: (sink: UsageSink, items: Item[]) => Promise<Answer[]>,
  ): Promise<Answer[]> {
    if (items.length === 0) return []
    return this.routed.size === 1
      ? ask(this.all[0], items)
      : byOwner(items, ({ meter }) => this.of(meter), ask)
  }
}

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
  return new Sinks(new Map(providers.map(({ id }) => [id, loaded.get(id)!])), options)
}
