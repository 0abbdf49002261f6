import type { ColumnPlan } from "./columns"
import { readCsv } from "./csv"
import { readNdjson } from "./ndjson"
import type { Row } from "./row"

const HEAD_LENGTH = 64 * 1024

/** The rows of CSV or NDJSON text, many at a time. Throws before the first if the columns do not fit the plan. */
export async function* readTable(text: AsyncIterable<string>, plan: ColumnPlan): AsyncGenerator<Row[]> {
  const chunks = text[Symbol.asyncIterator]()
  const rest = { [Symbol.asyncIterator]: () => chunks }
  try {
    let head = ""
    while (head.length < HEAD_LENGTH) {
      const next = await chunks.next()
      if (next.done) break
      head += next.value
    }
    if (head.trim() === "") throw new Error("The file is empty")
    if (/^\s*\[\s*[{\]]/.test(head)) {
      throw new Error(
        "The file is a JSON array. Put each event on a line of its own, as with: jq -c '.[]' FILE",
      )
    }
    // By content, since a file may have any name or none. A comment or a code fence may stand above the first object.
    yield* /^(?:\s*(?:#|\/\/|```).*\n)?\s*\{/.test(head.slice(0, 1024).replaceAll("\r", ""))
      ? readNdjson(head, rest, plan)
      : readCsv(head, rest, plan)
  } finally {
    await chunks.return?.()
  }
}
