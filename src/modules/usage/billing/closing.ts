import { UsageError } from "../../../core/errors"
import { camelCaseKeys, parse } from "../../../core/input"
import { isPlainObject } from "../../../core/json"
import { totalOf } from "../../../core/rating/rating"
import { periodIdSchema } from "../../../contracts/periods"
import type { ClosedPeriod, PeriodPreview } from "../../../contracts/periods"
import type { PeriodResult } from "../../../core/rating/result"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import type { UsageOptions } from "../options"
import type { Upkeep } from "../maintenance/maintenance"
import { freeze, withTerms } from "./freeze"
import type { Periods } from "./periods"
import { rateFromLog } from "./rate-from-log"
import { resultsOf } from "./results"
import { refuseIfErased, requirePeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"

function refuseUnlessClosable(options: UsageOptions, period: PeriodRow, now: number): void {
  const { id, to } = withTerms(options, period)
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
    private readonly upkeep: Upkeep,
    private readonly periods: Periods,
  ) {}

  async close(input: unknown): Promise<ClosedPeriod> {
    const { database, options, outbox } = this.context
    const checkClosable = (period: PeriodRow, now: number): void => refuseUnlessClosable(options, period, now)
    const given = camelCaseKeys(input)
    const byId = isPlainObject(given) && "periodId" in given
    const periodId = byId
      ? parse(periodIdSchema, given).periodId
      : (await this.periods.open(given, checkClosable)).id
    const period = await requirePeriod(database.reads, periodId)

    if (period.closedAt === null) {
      await this.upkeep.beforeBilling()
      const [outcome] = await freeze(this.context, [period], (locked, now) => {
        if (locked.closedAt === null) checkClosable(locked, now)
        return locked.closedAt === null
      })
      if (typeof outcome === "object") {
        await outbox.deliver()
        return { alreadyClosed: false, result: outcome }
      }
    }
    const [result] = (await resultsOf(database.reads, [periodId])).get(periodId)!
    if (!result) throw new UsageError("not_found", `Period ${periodId} went with its subject's erasure.`)
    return { alreadyClosed: true, result }
  }

  async adjust(periodId: unknown): Promise<PeriodResult | null> {
    for (;;) {
      const period = await requirePeriod(this.context.database.reads, periodId)
      refuseIfErased(period)
      if (period.closedAt === null)
        throw new UsageError("not_allowed", `Period ${period.id} is open: close it first.`)
      await this.upkeep.beforeBilling()
      const [outcome] = await freeze(this.context, [period], () => true)
      if (outcome === "unchanged") return null
      // Skipped means that another adjustment got in first, and it may cover less than this one would have.
      if (outcome === "skipped") continue
      await this.context.outbox.deliver()
      return outcome
    }
  }

  async preview(periodId: unknown): Promise<PeriodPreview> {
    const { database, options, sinks } = this.context
    const row = await requirePeriod(database.reads, periodId)
    refuseIfErased(row)
    const period = withTerms(options, row)
    await this.upkeep.beforeRead()
    const [{ lines }] = await rateFromLog(database.reads, sinks, [period], { fromRows: false })
    const { id, subject, from, to, terms } = period
    return {
      version: 1,
      periodId: id,
      subject,
      from: iso(from),
      to: iso(to),
      currency: terms.currency,
      terms,
      lines,
      total: totalOf(lines),
      computedAt: iso(Date.now()),
    }
  }
}
