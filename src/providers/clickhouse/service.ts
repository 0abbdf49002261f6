import { ExternalSink } from "../../modules/usage/log/external/external-sink"
import type { Committed } from "../../modules/usage/log/external/event-store"
import { breakdown } from "./breakdown"
import { Connection, loadClient } from "./connection"
import { clearMetadata, erase } from "./erase"
import { find, list } from "./events"
import { insert } from "./insert"
import { levels } from "./levels"
import { totalLines } from "./lines"
import { measure, measureLines } from "./measure"
import { parseOptions } from "./options"
import { createTables } from "./schema"

const QUERIES_AT_ONCE = 4

/** Makes a read of one item into a read of a list. */
function forEach<Item, Answer>(
  connection: Connection,
  read: (connection: Connection, item: Item, committed: Committed) => Promise<Answer>,
): (items: Item[], committed: Committed) => Promise<Answer[]> {
  return async (items, committed) => {
    const answers: Answer[] = []
    for (let start = 0; start < items.length; start += QUERIES_AT_ONCE) {
      const some = items.slice(start, start + QUERIES_AT_ONCE)
      answers.push(...(await Promise.all(some.map((item) => read(connection, item, committed)))))
    }
    return answers
  }
}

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
      measure: forEach(connection, measure),
      measureLines: forEach(connection, measureLines),
      totalLines: forEach(connection, totalLines),
      levels: forEach(connection, levels),
      breakdown: (...given) => breakdown(connection, ...given),
      clearMetadata: (...given) => clearMetadata(connection, ...given),
      erase: (...given) => erase(connection, ...given),
      close: () => connection.close(),
    })
  }
}
