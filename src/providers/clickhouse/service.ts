import { ExternalSink } from "../../modules/usage/log/external/external-sink"
import { Connection, loadClient } from "./connection"
import { clearMetadata, erase } from "./erase"
import { find, list } from "./events"
import { insert } from "./insert"
import { breakdown, measure } from "./measure"
import { parseOptions } from "./options"
import { createTables } from "./schema"

/** The log in ClickHouse. It makes its own tables on first use. */
export class ClickHouseSink extends ExternalSink {
  static identifier = "clickhouse"

  static async validateOptions(options: unknown): Promise<void> {
    parseOptions(options)
    await loadClient()
  }

  constructor(_: object, options: unknown, id: string) {
    const connection = new Connection(parseOptions(options))
    super(id, {
      oneInsertAtATime: connection.options.cluster !== undefined,
      open: ({ hasEvents }) => createTables(connection, hasEvents),
      insert: (...given) => insert(connection, ...given),
      find: (...given) => find(connection, ...given),
      list: (...given) => list(connection, ...given),
      measure: (...given) => measure(connection, ...given),
      breakdown: (...given) => breakdown(connection, ...given),
      clearMetadata: (...given) => clearMetadata(connection, ...given),
      erase: (...given) => erase(connection, ...given),
      close: () => connection.close(),
    })
  }
}
