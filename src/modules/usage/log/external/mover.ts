import { moveMeterSchema } from "../../../../contracts/moves"
import type { MoveProgress } from "../../../../contracts/moves"
import { UsageError } from "../../../../core/errors"
import { allOf } from "../../../../core/events/selection"
import { parse } from "../../../../core/input"
import type { Context } from "../../context"
import { drawWatermark, underSubjectLock } from "../../database/locks"
import { subjectsAfter } from "../../database/subjects"
import type { SubjectRow } from "../../database/subjects"
import { POSTGRES_SINK } from "../../options"
import type { EventQuery, UsageSink } from "../sink"
import { pinnedMeters } from "./pinned"
import { changePlacements, freezePlacements } from "./placement"
import { restoreInto } from "./restore"
import type { Restore } from "./restore"

const STEP_MS = 2_000
const EVENTS_AT_ONCE = 5_000
const SUBJECTS_AT_ONCE = 500

/** Subjects up to the id `checked` are done. `partial` is how far the copy of a later one has come. */
type Position = {
  checked: number
  partial: { id: number; after: EventQuery["after"] } | null
  copied: number
}

type PlacementRow = { sink: string; target: string | null; move: number; position: Position }

type Move = {
  meter: string
  number: number
  position: Position
  source: UsageSink
  target: UsageSink
  restore: Restore
}

const START: Position = { checked: 0, partial: null, copied: 0 }

/**
 * From a move's start every append goes to both sinks, so only the past is left to copy. That is done a subject
 * at a time, under its lock, and the meter changes its placement once all of them have equal digests.
 */
export class Mover {
  constructor(
    private readonly context: Context,
    private readonly sinks: Map<string, UsageSink>,
  ) {}

  async advance(input: unknown): Promise<MoveProgress> {
    const { meter, to } = parse(moveMeterSchema, input)
    const { sinks } = this
    const { database } = this.context
    const target = sinks.get(to)
    if (!target) throw new UsageError("invalid_data", `to: must be one of: ${[...sinks.keys()].join(", ")}`)

    let placement = await this.placementOf(meter)
    if (placement.sink === to) {
      if (placement.target) await this.callOff(meter, to)
      return this.progress(meter, to, null, 0)
    }
    const restore = restoreInto(to, target)
    if (placement.target !== to) placement = await this.begin(meter, placement.sink, to)
    const source = sinks.get(placement.sink)
    if (!source || placement.target !== to) throw this.overtaken(meter)

    const move: Move = {
      meter,
      number: placement.move,
      position: placement.position,
      source,
      target,
      restore,
    }
    const finished = await this.copyUntil(move, performance.now() + STEP_MS)
    if (finished) {
      await this.refuseIfPinned(meter, to)
      const changed = await changePlacements(
        database.writes,
        `update usage_home set sink = target, target = null, move = null, position = null, adopted = false
         where meter = $1 and move = $2 returning meter`,
        [meter, move.number],
      )
      if (changed.length === 0) throw this.overtaken(meter)
    }
    return this.progress(meter, to, finished ? null : move.position.checked, move.position.copied)
  }

  private async placementOf(meter: string): Promise<PlacementRow> {
    const [placement] = await this.context.database.writes.query<PlacementRow>(
      "select sink, target, move, position from usage_home where meter = $1",
      [meter],
    )
    return placement ?? { sink: POSTGRES_SINK, target: null }
  }

  private async begin(meter: string, from: string, to: string): Promise<PlacementRow> {
    const { writes } = this.context.database
    const [{ known }] = await writes.query<{ known: boolean }>(
      "select usage_meter_id($1) is not null as known",
      [meter],
    )
    if (!known) {
      throw new UsageError(
        "not_found",
        `The meter "${meter}" has no events, so its options can name any sink.`,
      )
    }
    await this.refuseIfPinned(meter, to)
    await this.refuseIfStale(to)
    // Appends will depend on the target from here on, so it must answer first.
    await this.sinks.get(to)!.measure(writes, [allOf(meter, "")], { fromRows: true })
    await changePlacements(
      writes,
      `insert into usage_home as h values ($1, $2, true, $3, nextval('usage_sequence'), $4)
       on conflict (meter) do update set target = $3, move = excluded.move, position = excluded.position
       where h.sink = $2 and h.target is distinct from $3`,
      [meter, from, to, JSON.stringify(START)],
    )
    return this.placementOf(meter)
  }

  private async callOff(meter: string, sink: string): Promise<void> {
    await changePlacements(
      this.context.database.writes,
      "update usage_home set target = null, move = null, position = null where meter = $1 and sink = $2",
      [meter, sink],
    )
  }

  private async refuseIfPinned(meter: string, to: string): Promise<void> {
    if (to === POSTGRES_SINK) return
    const reason = (await pinnedMeters(this.context.database.writes, this.context.plans)).get(meter)
    if (reason)
      throw new UsageError(
        "not_allowed",
        `The meter "${meter}" has ${reason}, which needs the Postgres sink.`,
      )
  }

  /** A sink that was out of `providers` for a while has missed the erasures of that time. */
  private async refuseIfStale(to: string): Promise<void> {
    const missed = await this.context.database.writes.query(
      "select from usage_sink_meter m join usage_subject s on s.id = m.subject_id where m.sink = $1 and s.name is null limit 1",
      [to],
    )
    if (missed.length === 0) return
    throw new UsageError(
      "not_allowed",
      `The sink "${to}" still holds a subject that was erased without it. Move to an empty database, under a new id.`,
    )
  }

  /** Whether every subject is done. */
  private async copyUntil(move: Move, deadline: number): Promise<boolean> {
    const { writes } = this.context.database
    do {
      const subjects = await subjectsAfter(writes, move.position.checked, SUBJECTS_AT_ONCE)
      if (subjects.length === 0) return true
      const names = subjects.map(({ name }) => name)
      const [here, there] = [
        await move.source.metersOf(writes, names),
        await move.target.metersOf(writes, names),
      ]
      const concerned = subjects.filter((_, index) => [...here[index], ...there[index]].includes(move.meter))
      for (const subject of concerned) {
        while (await this.copyPage(move, subject)) if (performance.now() > deadline) return false
        await this.compare(move, subject)
        if (performance.now() > deadline) return false
      }
      await this.save(move, { checked: subjects[subjects.length - 1].id, partial: null })
    } while (performance.now() < deadline)
    return false
  }

  /** Whether the subject may have more. The lock keeps an erasure from coming between the read and the write. */
  private async copyPage(move: Move, { id, name }: SubjectRow): Promise<boolean> {
    const { partial, copied } = move.position
    const after = partial?.id === id ? partial.after : null
    const page = await this.context.database.writes.transaction(async (transaction) => {
      await freezePlacements(transaction)
      return underSubjectLock(transaction, name, async (sql) => {
        const query = { ...allOf(move.meter, name), after, limit: EVENTS_AT_ONCE, withMetadata: true }
        const events = await move.source.list(sql, query)
        if (events.length > 0) await move.restore(sql, events)
        return events
      })
    })
    if (page.length === 0) return false
    const { occurredAt, key } = page[page.length - 1]
    await this.save(move, { partial: { id, after: { occurredAt, key } }, copied: copied + page.length })
    return page.length === EVENTS_AT_ONCE
  }

  private async compare(move: Move, { id, name }: SubjectRow): Promise<void> {
    const { writes } = this.context.database
    const before = await underSubjectLock(writes, name, drawWatermark)
    const selections = [{ ...allOf(move.meter, name), before }]
    const [[original], [copy]] = await Promise.all(
      [move.source, move.target].map((sink) => sink.measure(writes, selections, { fromRows: true })),
    )
    const equal = original.root === copy.root && original.arrivals === copy.arrivals
    await this.save(move, { partial: null, ...(equal && { checked: id }) })
    if (equal) return
    throw new UsageError(
      "not_allowed",
      `The digests of the subject "${name}" differ between the sinks (${original.eventCount} events, and ` +
        `${copy.eventCount} in the copy), so "${move.meter}" stays where it is. Another run copies this subject again.`,
    )
  }

  private async save(move: Move, change: Partial<Position>): Promise<void> {
    move.position = { ...move.position, ...change }
    const saved = await this.context.database.writes.query(
      "update usage_home set position = $3 where meter = $1 and move = $2 returning meter",
      [move.meter, move.number, JSON.stringify(move.position)],
    )
    if (saved.length === 0) throw this.overtaken(move.meter)
  }

  private overtaken(meter: string): UsageError {
    return new UsageError("not_allowed", `Another call has changed the move of "${meter}" meanwhile.`)
  }

  private async progress(
    meter: string,
    to: string,
    checked: number | null,
    eventsCopied: number,
  ): Promise<MoveProgress> {
    const [counts] = await this.context.database.writes.query<
      Pick<MoveProgress, "subjects" | "subjectsChecked">
    >(
      `select count(*) filter (where $1::integer is null or id <= $1) as "subjectsChecked", count(*) as subjects
       from usage_subject where name is not null`,
      [checked],
    )
    return { meter, to, done: checked === null, ...counts, eventsCopied }
  }
}
