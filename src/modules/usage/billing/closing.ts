import { periodIdSchema } from "../../../contracts/periods"
import type { ClosedPeriod, PeriodPreview } from "../../../contracts/periods"
import { UsageError } from "../../../core/errors"
import { camelCaseKeys, parse } from "../../../core/input"
import { isPlainObject } from "../../../core/json"
import { totalOf } from "../../../core/rating/rating"
import type { PeriodResult } from "../../../core/rating/result"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import type { CatchUp } from "../ingest/catch-up"
import { resultsOf } from "../periods/results"
import { unclosedPeriodsOf } from "../periods/search"
import { refuseIfErased, requirePeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { freeze } from "./freeze"
import type { Periods } from "./periods"
import { previewPeriod, withTerms } from "./rate-periods"

function refuseUnlessClosable(context: Context, period: PeriodRow, now: number): void {
  const { options } = context
  const { id, to } = withTerms(context.plans.lastRead, period)
  if (now >= to + options.closeDelayMs) return
  const reason = `it ends at ${iso(to)}, and other processes get ${options.closeDelayMs} ms more (closeDelayMs) to flush`
  throw new UsageError(
    "not_allowed",
    `Period ${id} cannot close before ${iso(to + options.closeDelayMs)}: ${reason}.`,
  )
}

export class Closing {
  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
    private readonly periods: Periods,
  ) {}

  async close(input: unknown): Promise<ClosedPeriod> {
    const { database, outbox } = this.context
    const checkClosable = (period: PeriodRow, now: number): void =>
      refuseUnlessClosable(this.context, period, now)
    const given = camelCaseKeys(input)
    const byId = isPlainObject(given) && "periodId" in given
    const periodId = byId
      ? parse(periodIdSchema, given).periodId
      : (await this.periods.open(given, checkClosable)).id
    const period = await requirePeriod(database.writes, periodId)

    if (period.closedAt === null) {
      await this.catchUp.beforeBilling(period.subject)
      const isDue = (locked: PeriodRow, now: number): boolean => {
        if (locked.closedAt === null) checkClosable(period.id === locked.id ? locked : period, now)
        return locked.closedAt === null
      }
      // A subject's periods close in order, so those that the job has not reached yet go first.
      for (const earlier of await unclosedPeriodsOf(database.writes, [period.subject], period.from))
        await freeze(this.context, [earlier], isDue)
      const [outcome] = await freeze(this.context, [period], isDue)
      if (typeof outcome === "object") {
        await outbox.deliver()
        return { alreadyClosed: false, result: outcome }
      }
    }
    const [result] = (await resultsOf(database.writes, [periodId])).get(periodId)!
    if (!result) throw new UsageError("not_found", `Period ${periodId} went with its subject's erasure.`)
    return { alreadyClosed: true, result }
  }

  async adjust(periodId: unknown): Promise<PeriodResult | null> {
    for (;;) {
      const period = await requirePeriod(this.context.database.writes, periodId)
      refuseIfErased(period)
      if (period.closedAt === null)
        throw new UsageError("not_allowed", `Period ${period.id} is open: close it first.`)
      await this.catchUp.beforeBilling(period.subject)
      const [outcome] = await freeze(this.context, [period], () => true)
      if (outcome === "unchanged") return null
      // Skipped means that another adjustment got in first, and it may cover less than this one would have.
      if (outcome === "skipped") continue
      await this.context.outbox.deliver()
      return outcome
    }
  }

  async preview(periodId: unknown): Promise<PeriodPreview> {
    const { database } = this.context
    const row = await requirePeriod(database.reads, periodId)
    refuseIfErased(row)
    const opened = withTerms(await this.context.plans.read(database.reads), row)
    await this.catchUp.beforeRead({ subject: row.subject })
    const { period, lines } = await previewPeriod(this.context, database.reads, opened)
    const { id, subject, from, to, version, terms, inputs } = period
    return {
      version,
      periodId: id,
      subject,
      from: iso(from),
      to: iso(to),
      currency: terms.currency,
      terms,
      ...(inputs && { inputs }),
      lines,
      total: totalOf(lines),
      computedAt: iso(Date.now()),
    }
  }
}
