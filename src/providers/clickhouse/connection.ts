import type { Readable } from "node:stream"
import type { ClickHouseClient, ClickHouseSettings } from "@clickhouse/client"
import { UsageError } from "../../core/errors"
import { RejectedDataError } from "../../modules/usage/log/sink"
import type { Options } from "./options"
import { SETTINGS_FOR_SHARDS, settingsFor } from "./settings"

export const LONG_TIMEOUT_MS = 10 * 60_000

const BAD_DATA = /^(CANNOT_PARSE_|INCORRECT_DATA|TOO_LARGE_STRING_SIZE|VIOLATED_CONSTRAINT)/

const REMEDIES: Record<string, string> = {
  ACCESS_DENIED: "Give its user the grants that the guide to ClickHouse lists.",
  TOO_FEW_LIVE_REPLICAS:
    "A write needs most of a shard's replicas, so it takes three replicas to go on without one.",
}

export function loadClient(): Promise<typeof import("@clickhouse/client")> {
  return import("@clickhouse/client").catch(() => {
    throw new UsageError(
      "invalid_data",
      "medusa-usage: the ClickHouse sink needs `npm install @clickhouse/client`",
    )
  })
}

/** Only the error's name is passed on: its message may hold SQL, events or the server's address. */
function translate(error: unknown, isInsert: boolean): Error {
  const { type, code } = error as { type?: string; code?: unknown }
  const cause = type ?? (typeof code === "string" ? code : "no answer")
  if (isInsert && BAD_DATA.test(cause)) return new RejectedDataError(`ClickHouse refused the data (${cause})`)
  return new UsageError(
    "unavailable",
    `ClickHouse is not available (${cause}). ${REMEDIES[cause] ?? "Try again shortly."}`,
  )
}

/** A short request is one that an append waits for. */
export type Patience = "short" | "long"

export class Connection {
  private client: Promise<ClickHouseClient> | null = null

  constructor(readonly options: Options) {}

  rows<Row>(query: string, patience: Patience = "long"): Promise<Row[]> {
    return this.request(patience, async (client, abort_signal) =>
      (await client.query({ query: this.forShards(query), format: "JSONEachRow", abort_signal })).json<Row>(),
    )
  }

  async run(query: string, patience: Patience, clickhouse_settings?: ClickHouseSettings): Promise<void> {
    await this.request(patience, (client, abort_signal) =>
      client.command({ query, abort_signal, clickhouse_settings }),
    )
  }

  async insert(table: string, rows: Readable): Promise<void> {
    await this.request("insert", (client, abort_signal) =>
      client.insert({ table: this.forShards(table), values: rows, format: "TabSeparated", abort_signal }),
    )
  }

  async close(): Promise<void> {
    await (await this.client)?.close()
  }

  private forShards(statement: string): string {
    return this.options.cluster ? `${statement} ${SETTINGS_FOR_SHARDS}` : statement
  }

  private async request<Result>(
    kind: Patience | "insert",
    send: (client: ClickHouseClient, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const client = await (this.client ??= this.connect())
    const signal = AbortSignal.timeout(kind === "long" ? LONG_TIMEOUT_MS : this.options.timeoutMs)
    let giveUp!: () => void
    // The client watches the signal only until the answer's headers have come.
    const timedOut = new Promise<never>((_, reject) => (giveUp = () => reject(signal.reason)))
    signal.addEventListener("abort", giveUp)
    try {
      return await Promise.race([send(client, signal), timedOut])
    } catch (error) {
      throw translate(error, kind === "insert")
    } finally {
      signal.removeEventListener("abort", giveUp)
    }
  }

  private async connect(): Promise<ClickHouseClient> {
    const { createClient, ClickHouseLogLevel } = await loadClient()
    return createClient({
      url: this.options.url,
      application: "medusa-usage",
      request_timeout: LONG_TIMEOUT_MS,
      max_open_connections: 32,
      clickhouse_settings: settingsFor(this.options.cluster),
      log: { level: ClickHouseLogLevel.OFF },
    })
  }
}
