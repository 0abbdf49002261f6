import { open } from "node:fs/promises"
import { pipeline } from "node:stream"
import { createGunzip } from "node:zlib"

export type TextSource = {
  text: AsyncIterable<string>
  /** In bytes, or 0 when it is not known. */
  size: number
  bytesRead(): number
}

// Small, so that the rows of a chunk are garbage before they are old.
const CHUNK_BYTES = 16 * 1024

/** By default bytes that are not text stop the reading: a replaced character would name another subject. */
export async function openText(
  file: string,
  { encoding = "utf-8", fatal = true }: { encoding?: string; fatal?: boolean },
): Promise<TextSource> {
  const decoder = new TextDecoder(encoding, { fatal })
  const handle = file === "-" ? null : await open(file)
  const size = (await handle?.stat())?.size ?? 0
  const raw = handle?.createReadStream({ highWaterMark: CHUNK_BYTES }) ?? process.stdin
  const bytes = /\.gz$/i.test(file) ? pipeline(raw, createGunzip(), () => {}) : raw

  async function* text(): AsyncGenerator<string> {
    try {
      for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true })
      yield decoder.decode()
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException
      if (code === "Z_BUF_ERROR")
        throw new Error("The file is truncated: its compressed data ends early", { cause: error })
      if (code !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error
      throw new Error(
        `The file is not ${encoding} text. Save it as CSV in UTF-8, or name its encoding, such as --encoding windows-1252 or --encoding utf-16le`,
        { cause: error },
      )
    }
  }
  return { text: text(), size, bytesRead: () => raw.bytesRead }
}

/** Lines, many at a time. Unlike node:readline it has a limit, and never breaks at U+2028 inside a JSON string. */
export async function* linesOf(text: AsyncIterable<string>, maxLength: number): AsyncGenerator<string[]> {
  let count = 0
  let rest = ""
  for await (const chunk of text) {
    const lines = chunk.split("\n")
    lines[0] = rest + lines[0]
    if (lines[0].length > maxLength)
      throw new Error(`Line ${count + 1} is longer than ${maxLength} characters`)
    rest = lines.pop()!
    count += lines.length
    yield lines
  }
  if (rest) yield [rest]
}
