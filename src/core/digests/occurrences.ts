import { hash } from "node:crypto"

const SHARDS = 4096
const MAX_LOAD = 0.875
const GROWTH = 1.25
const COUNT_MASK = 0xff

/** An open-addressed table. A slot is two words: 56 bits of fingerprint, and a count that is 0 while it is free. */
type Shard = { words: Uint32Array; used: number }

function slotOf(words: Uint32Array, high: number, low: number): number {
  let at = (high % (words.length / 2)) * 2
  while (words[at + 1] !== 0 && (words[at] !== high || words[at + 1] >>> 8 !== low)) {
    at = (at + 2) % words.length
  }
  return at
}

function grow(shard: Shard): void {
  const old = shard.words
  shard.words = new Uint32Array(Math.ceil((old.length / 2) * GROWTH + 8) * 2)
  for (let from = 0; from < old.length; from += 2) {
    if (old[from + 1] === 0) continue
    const to = slotOf(shard.words, old[from], old[from + 1] >>> 8)
    shard.words[to] = old[from]
    shard.words[to + 1] = old[from + 1]
  }
}

function bigEndian(bytes: string, from: number, to: number): number {
  let value = 0
  for (let at = from; at < to; at++) value = value * 256 + bytes.charCodeAt(at)
  return value
}

/**
 * Counts how often each text was seen, in about ten bytes a text where a Map takes a hundred. Texts are told apart
 * by 68 bits of their SHA-256, so that two of five million are confused once in twenty million runs.
 */
export class Occurrences {
  // Small tables grow one at a time, so that memory is never held twice.
  private readonly shards = new Map<number, Shard>()
  private readonly frequent = new Map<string, number>()

  /** Counts `text`, and tells how often it was seen before. */
  add(text: string): number {
    const print = hash("sha256", text, "binary")
    const index = bigEndian(print, 0, 2) % SHARDS
    let shard = this.shards.get(index)
    if (!shard) this.shards.set(index, (shard = { words: new Uint32Array(0), used: 0 }))
    if (shard.used + 1 > (shard.words.length / 2) * MAX_LOAD) grow(shard)

    const high = bigEndian(print, 2, 6)
    const low = bigEndian(print, 6, 9)
    const at = slotOf(shard.words, high, low)
    const before = shard.words[at + 1] & COUNT_MASK
    if (before === COUNT_MASK) {
      const count = this.frequent.get(print) ?? COUNT_MASK
      this.frequent.set(print, count + 1)
      return count
    }
    if (before === 0) shard.used++
    shard.words[at] = high
    shard.words[at + 1] = low * 256 + before + 1
    return before
  }
}
