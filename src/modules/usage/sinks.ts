import { moduleProviderLoader } from "@medusajs/framework/modules-sdk"
import type { MedusaContainer } from "@medusajs/framework/types"
import postgres from "../../providers/postgres"
import { meterOptions, POSTGRES_SINK } from "./options"
import type { UsageOptions } from "./options"
import type { UsageSink } from "./sink"

export type SinkOptions = Pick<UsageOptions, "providers" | "meters" | "sink">

/** The sinks by id, and which of them holds a meter. */
export class Sinks {
  constructor(
    readonly byId: Map<string, UsageSink>,
    private readonly options: SinkOptions,
  ) {}

  get all(): UsageSink[] {
    return [...this.byId.values()]
  }

  of(meter: string): UsageSink {
    return this.byId.get(meterOptions(this.options, meter).sink)!
  }

  /** Gives each sink its own items, and returns the answers in the items' order. */
  async dispatch<Item extends { meter: string }, Answer>(
    items: Item[],
    ask: (sink: UsageSink, items: Item[]) => Promise<Answer[]>,
  ): Promise<Answer[]> {
    if (items.length === 0) return []
    if (this.byId.size === 1) return ask(this.all[0], items)
    const owners = items.map((item) => this.of(item.meter))
    const answers = new Map<UsageSink, Iterator<Answer>>()
    for (const sink of new Set(owners)) {
      answers.set(
        sink,
        (
          await ask(
            sink,
            items.filter((_, index) => owners[index] === sink),
          )
        ).values(),
      )
    }
    return owners.map((sink) => answers.get(sink)!.next().value as Answer)
  }
}

export async function loadSinks(container: MedusaContainer, options: SinkOptions): Promise<Sinks> {
  const byId = new Map<string, UsageSink>()
  await moduleProviderLoader({
    container,
    providers: [{ resolve: postgres, id: POSTGRES_SINK }, ...options.providers],
    registerServiceFn: async (Sink: new (cradle: object, options: unknown) => UsageSink, _, provider) => {
      byId.set(provider.id, new Sink(container.cradle, provider.options ?? {}))
    },
  })
  return new Sinks(byId, options)
}
