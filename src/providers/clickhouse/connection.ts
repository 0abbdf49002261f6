import type { Readable } from "node:stream"
import type { ClickHouseClient, ClickHouseSettings } from "@clickhouse/client"
import { UsageError } from "../../core/errors"
import { RejectedDataError } from "../../modules/usage/log/sink"
import type { Options } from "./options"

const LONG_TIMEOUT_MS = 10 * 60_000
const SPILL_BYTES = String(256 * 2 ** 20)

// Each of these would change an answer or lose an insert if the server's profile had it otherwise.
const SETTINGS: ClickHouseSettings = {
  async_insert: 0,
  insert_deduplicate: 1,
  select_sequential_consistency: "1",
  input_format_allow_errors_num: "0",
  input_format_allow_errors_ratio: 0,
  read_overflow_mode: "throw",
  result_overflow_mode: "throw",
  timeout_overflow_mode: "throw",
  group_by_overflow_mode: "throw",
  sort_overflow_mode: "throw",
  set_overflow_mode: "throw",
  wait_end_of_query: 1,
  mutations_sync: "2",
  use_query_cache: 0,
  output_format_json_quote_64bit_integers: 0,
  max_query_size: String(2 ** 28),
  max_partitions_per_insert_block: "0",
  max_bytes_before_external_group_by: SPILL_BYTES,
}

const CLUSTER_SETTINGS: ClickHouseSettings = {
  distributed_foreground_insert: 1,
  insert_quorum: "auto",
  insert_quorum_parallel: 0,
  skip_unavailable_shards: 0,
}

const BAD_DATA = /^(CANNOT_PARSE_|INCORRECT_DATA|TOO_LARGE_STRING_SIZE|VIOLATED_CONSTRAINT)/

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
  return new UsageError("unavailable", `ClickHouse is not available (${cause}). Try again shortly.`)
}

/** A short request is one that an append waits for. */
export type Patience = "short" | "long"

export class Connection {
  private client: Promise<ClickHouseClient> | null = null

  constructor(readonly options: Options) {}

  rows<Row>(query: string, patience: Patience = "long"): Promise<Row[]> {
    return this.request(patience, async (client, abort_signal) =>
      (await client.query({ query, format: "JSONEachRow", abort_signal })).json<Row>(),
    )
  }

  async run(query: string, patience: Patience = "long"): Promise<void> {
    await this.request(patience, (client, abort_signal) => client.command({ query, abort_signal }))
  }

  async insert(table: string, rows: Readable): Promise<void> {
    await this.request("insert", (client, abort_signal) =>
      client.insert({ table, values: rows, format: "TabSeparated", abort_signal }),
    )
  }

  async close(): Promise<void> {
    await (await this.client)?.close()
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
      clickhouse_settings: { ...SETTINGS, ...(this.options.cluster && CLUSTER_SETTINGS) },
      log: { level: ClickHouseLogLevel.OFF },
    })
  }
}
