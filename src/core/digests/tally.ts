import { createHash } from "node:crypto"
import type { Hash } from "node:crypto"
import type { HourHashes } from "./digest"
import { VoidFilter } from "../events/voiding"
import { canonicalJson } from "../json"
import type { JsonObject } from "../json"
import { KEY_PREFIX } from "../events/key"
import { levelTotal, withChange } from "../levels/level"
import type { Changes, LevelEvent } from "../levels/level"
import { Occurrences } from "./occurrences"
import type { Aggregation, Measure } from "../events/selection"
import { HOUR_MS, iso, MINUTE_MS } from "../time"
import type { Window } from "../time"

export type TalliedEvent = {
  key: string
  quantity: number
  occurredAt: number
  source: string | null
  properties: JsonObject | null
}

const FIXED_BYTES = 8 + 32 + 8
const NEWLINE = Buffer.from("\n")

/** The bytes of an event that its minute's hash covers. */
export function leafOf({ key, quantity, occurredAt, source, properties }: TalliedEvent): Buffer {
  const text = `${source ?? ""}\x1f${properties ? canonicalJson(properties) : ""}`
  const leaf = Buffer.allocUnsafe(FIXED_BYTES + Buffer.byteLength(text))
  leaf.writeBigInt64BE(BigInt(occurredAt), 0)
  leaf.write(key.slice(KEY_PREFIX.length), 8, "hex")
  leaf.writeBigInt64BE(BigInt(quantity), 40)
  leaf.write(text, FIXED_BYTES)
  return leaf
}

/** Leaves into minutes, minutes into hours, hours into the root. */
class HashTree {
  private readonly hours: HourHashes = {}
  private minute: Hash | null = null
  private hour = createHash("sha256")
  private minuteStart = 0

  add(occurredAt: number, leaf: Buffer): void {
    if (this.minute && occurredAt < this.minuteStart + MINUTE_MS) {
      this.minute.update(NEWLINE).update(leaf)
      return
    }
    this.closeBefore(occurredAt)
    this.minuteStart = occurredAt - (occurredAt % MINUTE_MS)
    this.minute = createHash("sha256").update(leaf)
  }

  finish(): { root: string; hours: HourHashes } {
    this.closeBefore(Infinity)
    const root = createHash("sha256")
    for (const hour of Object.values(this.hours)) root.update(hour, "hex")
    return { root: root.digest("hex"), hours: this.hours }
  }

  private closeBefore(instant: number): void {
    if (!this.minute) return
    this.hour.update(this.minute.digest())
    this.minute = null
    const hourStart = this.minuteStart - (this.minuteStart % HOUR_MS)
    if (instant < hourStart + HOUR_MS) return
    this.hours[iso(hourStart)] = this.hour.digest("hex")
    this.hour = createHash("sha256")
  }
}

/** What one subject's events come to, when they are added in `(occurredAt, key)` order. */
export class Tally {
  private readonly tree = new HashTree()
  private readonly distinct = new Occurrences()
  private total: bigint | null = null
  private eventCount = 0
  private first: number | null = null
  private last: number | null = null
  private changes: Changes | null = null
  private readonly standing = new VoidFilter<TalliedEvent>((event) => this.count(event))

  constructor(private readonly by: Aggregation & Window) {}

  add(event: TalliedEvent, leaf = leafOf(event)): void {
    this.tree.add(event.occurredAt, leaf)
    if (this.by.aggregation === "sum") {
      this.total = (this.total ?? 0n) + BigInt(event.quantity)
    } else {
      this.standing.add(event)
    }
    this.eventCount++
    this.first ??= event.occurredAt
    this.last = event.occurredAt
  }

  /** On a meter that carries, `opening` is the last event before the window. */
  finish(opening: LevelEvent | null = null): Measure & { hours: HourHashes } {
    this.standing.flush()
    const { by, changes } = this
    return {
      total: this.total ?? 0n,
      eventCount: this.eventCount,
      firstOccurredAt: this.first,
      lastOccurredAt: this.last,
      ...this.tree.finish(),
      ...(by.carry && { ...levelTotal(by, by, [{ opening, changes }]), openings: opening ? [opening] : [] }),
    }
  }

  private count(event: TalliedEvent): void {
    const { quantity, properties } = event
    const { aggregation, property = "", carry } = this.by
    if (carry) {
      this.changes = withChange(this.changes, event)
    } else if (aggregation === "unique") {
      const value = properties && Object.hasOwn(properties, property) ? properties[property] : null
      if (value !== null && this.distinct.add(canonicalJson(value)) === 0)
        this.total = (this.total ?? 0n) + 1n
    } else if (aggregation === "latest" || this.total === null || quantity > this.total) {
      this.total = BigInt(quantity)
    }
  }
}
