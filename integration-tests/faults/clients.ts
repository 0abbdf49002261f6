import { setTimeout as sleep } from "node:timers/promises"
import type { Host } from "../harness/host"
import type { UsageEventInput } from "../../src/core/events/event"
import { Random } from "./random"

export const METER = "units"
export const FROM = Date.UTC(2025, 0, 1)
/** The test's database refuses events from this source. */
export const POISON = "poison"

const CLIENTS = 6
const SUBJECTS = 50
const GIVE_UP_AFTER_MS = 10_000
const IDENTITIES = ["key", "key", "instant", "call", "none"] as const

export type Fate = "unanswered" | "acknowledged" | "poison"
type Call = { serials: number[]; path: string; body: unknown; key?: string; retrySafe: boolean }

/**
 * Producers that retry, and keep their own record. An event's quantity is its serial number, so the log can be
 * compared with that record without trusting a key.
 */
export class Clients {
  /** By serial number, from 1. An event with no identity is sent once, and may stay unanswered. */
  readonly fates = new Map<number, Fate>()
  /** By serial number, for the events that the plugin dates. */
  readonly sentAt = new Map<number, number>()
  readonly unexpected: string[] = []
  acknowledged = 0
  retries = 0
  private allowed = 0
  private inFlight = 0
  private calls = 0
  private state: "running" | "finishing" | "aborted" = "running"
  private readonly running: Promise<unknown>

  constructor(
    private readonly seed: number,
    private readonly hosts: () => Host[],
  ) {
    this.running = Promise.all(Array.from({ length: CLIENTS }, () => this.produce()))
  }

  /** They send at full speed until this many more are acknowledged, and then at a trickle. */
  allow(events: number): void {
    this.allowed = Math.max(this.allowed, this.acknowledged) + events
  }

  async stop(how: "finishing" | "aborted"): Promise<void> {
    this.state = how
    await this.running
  }

  private async produce(): Promise<void> {
    const hasWork = (): boolean => this.acknowledged + this.inFlight < this.allowed
    while (this.state === "running" || (this.state === "finishing" && hasWork())) {
      for (let naps = 0; naps < 50 && !hasWork(); naps++) await sleep(20)
      const random = new Random(`${this.seed}/call/${this.calls++}`)
      const call = this.compose(random, hasWork() ? random.pick([1, 20, 100, 400]) : 3)
      this.inFlight += call.serials.length
      await this.deliver(call, random)
      this.inFlight -= call.serials.length
    }
  }

  private compose(random: Random, most: number): Call {
    const identity = random.pick(IDENTITIES)
    const subject = random.below(SUBJECTS)
    const poisoned = random.fraction() < 0.005
    const events = Array.from({ length: 1 + random.below(most) }, (_, index): UsageEventInput => {
      const serial = this.fates.size + 1
      this.fates.set(serial, poisoned && index === 0 ? "poison" : "unanswered")
      if (identity !== "instant") this.sentAt.set(serial, Date.now())
      return {
        meter: METER,
        subject: `customer-${(subject + (index % 5)) % SUBJECTS}`,
        quantity: serial,
        ...(identity === "key" && { idempotencyKey: `event-${serial}` }),
        ...(identity === "instant" && { occurredAt: new Date(FROM + serial).toISOString() }),
        ...(index % 10 === 1 && { properties: { note: "tab\t, break\n, é, 😀" }, metadata: { serial } }),
        ...(poisoned && index === 0 && { source: POISON }),
      }
    })
    const serials = events.map(({ quantity }) => quantity)
    return {
      serials,
      path: `/admin/usage/events${random.fraction() < 0.05 ? "?wait=true" : ""}`,
      body: JSON.stringify({ events }),
      key: identity === "call" ? `call-${serials[0]}` : undefined,
      retrySafe: identity !== "none",
    }
  }

  private async deliver(call: Call, random: Random): Promise<void> {
    while (!(await this.send(call, random))) {
      if (!call.retrySafe || this.state === "aborted") return
      this.retries++
      await sleep(50 + random.below(200))
    }
    for (const serial of call.serials) {
      if (this.fates.get(serial) === "poison") continue
      this.fates.set(serial, "acknowledged")
      this.acknowledged++
    }
    // As if the answer had been lost on the way back. Seldom, since a second copy would hide a loss.
    if (call.retrySafe && random.fraction() < 0.03) await this.send(call, random)
  }

  private async send({ path, body, key }: Call, random: Random): Promise<boolean> {
    while (this.hosts().length === 0 && this.state !== "aborted") await sleep(20)
    if (this.state === "aborted") return false
    const answer = await Promise.race([
      random
        .pick(this.hosts())
        .request("POST", path, body, { "idempotency-key": key })
        .catch(() => null),
      sleep(GIVE_UP_AFTER_MS, null, { ref: false }),
    ])
    if (!answer || (answer.status === 503 && answer.headers.has("retry-after"))) return false
    if (answer.status === 202 || /is set aside/.test(answer.body.message)) return true
    this.unexpected.push(`${answer.status} ${JSON.stringify(answer.body)}`)
    return false
  }
}
