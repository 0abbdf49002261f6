import type { KeyedEvent } from "../../../core/events/event"
import { decodeLines } from "./journal-format"

/** About 5,000 ordinary events. */
export const READ_BYTES = 1024 * 1024
const LINE_BREAK = 10
/** Far more than any event takes. A longer line is damage, of which nothing needs to be kept. */
const LONGEST_LINE_BYTES = 1024 * 1024

/** Decodes a journal a chunk at a time, so that a file of any size takes little memory. */
export async function* decodeChunks(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
): AsyncGenerator<{ events: KeyedEvent[]; damagedLines: number }> {
  let unfinished: Buffer = Buffer.alloc(0)
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([unfinished, chunk])
    const end = bytes.lastIndexOf(LINE_BREAK) + 1
    unfinished = bytes.length - end > LONGEST_LINE_BYTES ? Buffer.from("\0") : bytes.subarray(end)
    if (end > 0) yield decodeLines(bytes.toString("utf8", 0, end))
  }
}
