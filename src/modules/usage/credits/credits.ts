import { randomUUID } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import { getBalanceSchema, grantCreditSchema, voidCreditSchema } from "../../../contracts/credits"
import type { Balance, Credit, GrantedCredit, VoidedCredit } from "../../../contracts/credits"
import { creditIdOf } from "../../../core/credits/book"
import { INCLUDED_PREFIX } from "../../../core/credits/included"
import { UsageError } from "../../../core/errors"
import { idOf } from "../../../core/events/key"
import { parse } from "../../../core/input"
import { iso, MINUTE_MS } from "../../../core/time"
import type { Context } from "../context"
import { databaseNow, lockSubjectById, underSubjectLock } from "../database/locks"
import type { Sql } from "../database/sql"
import { subjectIds } from "../database/subjects"
import type { CatchUp } from "../ingest/catch-up"
import { runningPeriod } from "../periods/store"
import { openDuePeriods } from "../subscriptions/opening"
import { readSubscription } from "../subscriptions/schedule"
import { readBalance } from "./balance"
import { RecentRecords } from "./recent-records"
import { findCredit, findVoid, insertCredit, insertVoid } from "./store"
import type { NewCredit } from "./store"

/** A caller's "now" is a little behind by the time that it gets here. */
const LENIENCY_MS = MINUTE_MS

function validity(
  { effectiveAt, expiresAt }: { effectiveAt?: number; expiresAt?: number },
  now: number,
): Pick<NewCredit, "effectiveAt" | "expiresAt"> {
  if (effectiveAt !== undefined && effectiveAt < now - LENIENCY_MS)
    throw new UsageError(
      "invalid_data",
      "effectiveAt: is in the past. Leave it out for a credit that starts now.",
    )
  const from = Math.max(effectiveAt ?? now, now)
  if (expiresAt !== undefined && expiresAt <= from)
    throw new UsageError("invalid_data", `expiresAt: must be after the credit starts, at ${iso(from)}`)
  return { effectiveAt: from, expiresAt: expiresAt ?? null }
}

export class Credits {
  private readonly recent: RecentRecords

  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
  ) {
    this.recent = new RecentRecords(context)
  }

  async grant(input: unknown): Promise<GrantedCredit> {
    const request = parse(grantCreditSchema, input)
    const { subject, amount, paid } = request
    const currency = request.currency.toLowerCase()
    const id = creditIdOf(subject, request.idempotencyKey)
    const { database } = this.context

    const granted = await underSubjectLock(database.writes, subject, async (sql, subjectId, now) => {
      await openDuePeriods(this.context, sql, [subjectId], now)
      const earlier = await findCredit(sql, id)
      if (earlier && (earlier.amount !== amount || earlier.currency !== currency || earlier.paid !== paid)) {
        const what = `${earlier.paid ? "a paid" : "a free"} credit of ${earlier.amount} ${earlier.currency}`
        throw new UsageError("not_allowed", `idempotencyKey: already granted ${what}`)
      }
      const credit = earlier ?? {
        id,
        subjectId,
        amount,
        currency,
        paid,
        grantedAt: now,
        ...validity(request, now),
      }
      if (!earlier) await insertCredit(sql, credit)
      const then = await runningPeriod(sql, subjectId, credit.effectiveAt)
      const appliesFrom = iso(then && !then.inputs ? then.to : credit.effectiveAt)
      return { subjectId, now, duplicate: earlier !== undefined, appliesFrom }
    })
    const { subjectId, now, duplicate, appliesFrom } = granted
    // So that no event that this process dates from here on lies before the credit.
    database.clock.saw(now)
    return { ...(await this.read(database.reads, subjectId, id, now)), duplicate, appliesFrom }
  }

  async void(input: unknown): Promise<VoidedCredit> {
    const { creditId, amount, idempotencyKey } = parse(voidCreditSchema, input)
    const { database } = this.context
    const credit = await findCredit(database.writes, creditId)
    if (!credit) {
      throw creditId.startsWith(INCLUDED_PREFIX)
        ? new UsageError("not_allowed", "creditId: a credit that a plan includes cannot be voided")
        : new UsageError("not_found", `No credit has the id ${creditId}.`)
    }
    const { subject, subjectId } = credit
    const row = {
      key: idOf("void", idempotencyKey ?? randomUUID()),
      amount: Math.min(amount ?? Infinity, credit.amount),
    }
    if (subject !== null) await this.catchUp.beforeRead({ subject })

    return database.writes.transaction(async (sql) => {
      const now = await lockSubjectById(sql, subjectId)
      await openDuePeriods(this.context, sql, [subjectId], now)
      const before = await this.read(sql, subjectId, creditId, now)
      const earlier = await findVoid(sql, creditId, row.key)
      if (earlier && earlier.amount !== row.amount)
        throw new UsageError(
          "not_allowed",
          `idempotencyKey: already voided up to ${earlier.amount} of this credit`,
        )
      if (earlier) return { taken: earlier.taken, duplicate: true, credit: before }

      // Usage of this very millisecond was allowed on the credit, so the void starts with the next one.
      const taken = Math.min(row.amount, before.remaining)
      await insertVoid(sql, credit, { ...row, at: now + 1, taken })
      const after = await this.read(sql, subjectId, creditId, now)
      await sleep(2)
      database.clock.saw(now + 1)
      return { taken, duplicate: false, credit: after }
    })
  }

  async balance(input: unknown): Promise<Balance> {
    const { subject } = parse(getBalanceSchema, input)
    const { reads, writes } = this.context.database
    await this.catchUp.beforeRead({ subject })
    const [subjectId] = await subjectIds(reads, [subject])
    if (subjectId === null) return { currency: null, available: 0, reserved: 0, credits: [] }
    const now = await databaseNow(reads)
    const next = await readSubscription(reads, subjectId)
    if (next && next.nextAt <= now)
      await underSubjectLock(writes, subject, (sql) => openDuePeriods(this.context, sql, [subjectId], now))
    return readBalance(this.context, reads, subjectId, now, this.recent)
  }

  private async read(sql: Sql, subjectId: number, creditId: string, now: number): Promise<Credit> {
    const { credits } = await readBalance(this.context, sql, subjectId, now)
    return credits.find(({ id }) => id === creditId)!
  }
}
