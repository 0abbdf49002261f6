import { unpackHours } from "../../../core/digests/digest"
import type { HourHashes } from "../../../core/digests/digest"

/** One value for a result: each usage line's packed hours, after their length in bytes. */
export function joinHours(lines: Buffer[]): Buffer {
  return Buffer.concat(
    lines.flatMap((hours) => {
      const length = Buffer.alloc(4)
      length.writeUInt32BE(hours.length)
      return [length, hours]
    }),
  )
}

export function splitHours(joined: Buffer): HourHashes[] {
  const lines: HourHashes[] = []
  for (let at = 0; at < joined.length;) {
    const end = at + 4 + joined.readUInt32BE(at)
    lines.push(unpackHours(joined.subarray(at + 4, end)))
    at = end
  }
  return lines
}
