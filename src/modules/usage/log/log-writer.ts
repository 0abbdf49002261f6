import { messageOf } from "../../../core/errors"
import { repeatStatus } from "../../../core/events/event"
import type { AppendStatus, KeyedEvent } from "../../../core/events/event"
import { isolate } from "../database/isolate"
import { inShards, shardOf } from "../database/shards"
import type { Sql } from "../database/sql"
import { problemWith, reportProblems } from "../notices/problems"
import type { EventLog } from "./event-log"
import { overtakenByErasure } from "./overtaken"
import { RejectedDataError } from "./sink"

export type WriteStatus = AppendStatus | "set_aside"

const WORTH_SHARING = 1_000
const KEY_REUSED = "The key is in the log with another quantity or other properties. The first write stands."

/** The one way into the log: it appends events and reports what did not go in. */
export class LogWriter {
  readonly counts: Record<WriteStatus, number> = { written: 0, duplicate: 0, conflict: 0, set_aside: 0 }

  constructor(
    private readonly log: EventLog,
    private readonly warn: (message: string) => void,
  ) {}

  async append(sql: Sql, events: KeyedEvent[]): Promise<AppendStatus[]> {
    const statuses = await this.appendInOrder(sql, events)
    const overtaken = await overtakenByErasure(
      sql,
      events.filter((_, index) => statuses[index] === "duplicate"),
    )
    if (overtaken.length > 0) {
      await reportProblems(sql, overtaken)
      this.warn(`${overtaken.length} event(s) were set aside. ${overtaken[0].reason}`)
      this.counts.set_aside += overtaken.length
    }
    return this.report(sql, events, statuses, KEY_REUSED)
  }

  /** For events that must not be written now: each is a duplicate of one in the log, or else a conflict. */
  async decline(sql: Sql, events: KeyedEvent[], reason: string): Promise<AppendStatus[]> {
    const stored = await this.log.findOnMeters(sql, events)
    const statuses = events.map((event) =>
      stored.has(event.key) ? repeatStatus(event, stored.get(event.key)!) : "conflict",
    )
    return this.report(sql, events, statuses, reason)
  }

  private async report(
    sql: Sql,
    events: KeyedEvent[],
    statuses: AppendStatus[],
    reason: string,
  ): Promise<AppendStatus[]> {
    for (const status of statuses) this.counts[status]++
    const conflicts = events.filter((_, index) => statuses[index] === "conflict")
    if (conflicts.length > 0) {
      this.warn(`${conflicts.length} event(s) were not counted, such as ${conflicts[0].key}. ${reason}`)
      await reportProblems(
        sql,
        conflicts.map((event) => problemWith(event, "conflict", reason)),
      )
    }
    return statuses
  }

  /** Not inside a transaction, which the first rejection would end. */
  appendOrSetAside(sql: Sql, events: KeyedEvent[]): Promise<WriteStatus[]> {
    return isolate<KeyedEvent, WriteStatus>(
      events,
      (some) => this.append(sql, some),
      (error) => error instanceof RejectedDataError,
      async (event, error) => {
        await reportProblems(sql, [problemWith(event, "set_aside", messageOf(error))])
        this.warn(`The sink rejected event ${event.key}, which is set aside: ${messageOf(error)}`)
        this.counts.set_aside++
        return "set_aside" as const
      },
    )
  }

  /** One shard may commit while another fails, so this is for events that are sure to be tried again. */
  async appendInShards(sql: Sql, events: KeyedEvent[]): Promise<WriteStatus[]> {
    if (events.length < WORTH_SHARING) return this.appendOrSetAside(sql, events)
    const shards = events.map(shardOf)
    const statuses = await inShards(async (shard) => {
      const own = events.filter((_, index) => shards[index] === shard)
      return (await this.appendOrSetAside(sql, own)).values()
    })
    return shards.map((shard) => statuses[shard].next().value!)
  }

  /** A sink takes distinct keys, so a repeat is judged here, against the first of its key. */
  private async appendInOrder(sql: Sql, events: KeyedEvent[]): Promise<AppendStatus[]> {
    const firsts = firstOfEachKey(events)
    const distinct =
      firsts.size === events.length ? events : [...firsts.values()].map((index) => events[index])
    const statuses = await this.log.append(sql, distinct)
    if (distinct === events) return statuses

    const byKey = new Map(distinct.map((event, index) => [event.key, statuses[index]]))
    const repeats = events.filter(
      (event, index) => firsts.get(event.key) !== index && byKey.get(event.key) === "conflict",
    )
    const winners = await this.log.findOnMeters(sql, repeats)
    return events.map((event, index) => {
      const first = firsts.get(event.key)!
      return first === index
        ? byKey.get(event.key)!
        : repeatStatus(event, winners.get(event.key) ?? events[first])
    })
  }
}

export function firstOfEachKey(events: KeyedEvent[]): Map<string, number> {
  const firsts = new Map<string, number>()
  for (let index = 0; index < events.length; index++) {
    if (!firsts.has(events[index].key)) firsts.set(events[index].key, index)
  }
  return firsts
}
