import { correctSchema } from "../../../contracts/recording"
import type { Correction } from "../../../contracts/recording"
import { UsageError } from "../../../core/errors"
import { CORRECTION_OF } from "../../../core/events/event"
import { keyOf } from "../../../core/events/key"
import { SUM } from "../../../core/events/selection"
import { parse } from "../../../core/input"
import { canonicalJson, parseStored } from "../../../core/json"
import { ALL_TIME } from "../../../core/time"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import type { Sql } from "../database/sql"
import { FREE_SUBJECTS } from "../ingest/catch-up"
import type { CatchUp } from "../ingest/catch-up"
import type { StoredEvent } from "../log/sink"
import { coverageOf, isSumAt } from "../subscriptions/coverage"

function refuse(message: string): never {
  throw new UsageError("not_allowed", message)
}

export class Corrections {
  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
  ) {}

  async correct(input: unknown): Promise<Correction> {
    const { key, quantity, idempotencyKey } = parse(correctSchema, input)
    const { database, log, options, writer } = this.context
    await this.catchUp.beforeRead(FREE_SUBJECTS)
    // It may be among the events that are held up.
    if ((await log.find(database.writes, [key])).length === 0) await this.catchUp.beforeRead()
    const { subject } = await this.find(database.writes, key)

    return underSubjectLock(database.writes, subject, async (sql, _, now) => {
      // Again, since an erasure may have held the lock.
      const original = await this.find(sql, key)
      const { meter, occurredAt } = original
      const properties = parseStored(original.properties) ?? {}
      if (CORRECTION_OF in properties)
        refuse(`${key} is itself a correction. Record the usage again instead.`)

      const selection = {
        ...SUM,
        meter,
        subject,
        from: occurredAt,
        to: occurredAt + 1,
        match: { [CORRECTION_OF]: key },
        except: [],
      }
      const [earlier] = await log.measure(sql, [selection], { fromRows: true })
      const sign = original.quantity < 0 ? -1 : 1
      const left = Math.max(0, sign * (original.quantity + Number(earlier.total)))

      const ownKey = keyOf(
        "correction",
        meter,
        subject,
        key,
        idempotencyKey ?? "",
        idempotencyKey ? "" : (quantity ?? ""),
      )
      const repeat = (await log.findOnMeters(sql, [{ meter, key: ownKey }])).get(ownKey)
      if (repeat) {
        if (quantity !== undefined && quantity !== Math.abs(repeat.quantity)) {
          refuse(`idempotencyKey: already took back ${Math.abs(repeat.quantity)} of ${key}`)
        }
        return { key: ownKey, status: "duplicate", quantity: repeat.quantity, remaining: left }
      }

      const taken = quantity ?? left
      if (left === 0 && earlier.eventCount > 0) refuse(`${key} is already taken back in full.`)
      if (taken > left) refuse(`quantity: only ${left} of ${key} is left to take back`)
      const [covered] = await coverageOf(sql, [subject], { from: occurredAt, to: ALL_TIME.to })
      if (taken < left && !isSumAt(options, covered, meter, occurredAt)) {
        refuse(`quantity: "${meter}" is not a sum, so an event on it is taken back whole`)
      }
      const correction = {
        ...original,
        key: ownKey,
        quantity: 0 - sign * taken,
        properties: canonicalJson({ ...properties, [CORRECTION_OF]: key }),
        metadata: "",
        acceptedAt: now,
      }
      await writer.append(sql, [correction])
      return { key: ownKey, status: "written", quantity: correction.quantity, remaining: left - taken }
    })
  }

  private async find(sql: Sql, key: string): Promise<StoredEvent> {
    const [found] = await this.context.log.find(sql, [key])
    if (found) return found
    throw new UsageError(
      "not_found",
      `No event has the key ${key}. One that another process queued shows after its flush.`,
    )
  }
}
