import type { PlanAssignment } from "../../../contracts/periods"
import { cycleAround, cycleBoundary } from "../../../core/calendar"
import type { Cycle } from "../../../core/calendar"
import { prorated } from "../../../core/rating/inputs"
import type { Inputs, Share } from "../../../core/rating/inputs"
import { advanceResult, periodIdOf } from "../../../core/rating/result"
import type { PeriodResult } from "../../../core/rating/result"
import { termsOfTrial } from "../../../core/rating/term-rules"
import type { FrozenTerms } from "../../../core/rating/terms"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { writeResults } from "../periods/new-results"
import { insertPeriods } from "../periods/store"
import type { NewPeriod } from "../periods/store"
import type { Plans } from "../plans/plans"
import { withEarlierPart, withIncluded } from "./cut-cycle"
import { deleteSubscriptions, dueSchedules, saveSubscriptions } from "./schedule"
import type { PaidYear, Schedule } from "./schedule"

type Opened = NewPeriod & { assignment: PlanAssignment; terms: FrozenTerms }

/** A period, and the schedule that follows it. `paysInAdvance` is false for the later months of a year. */
export type Step = { period: Opened; paysInAdvance: boolean; next: Schedule }

export function cycleOf({ anchor, interval, timeZone }: PlanAssignment): Cycle {
  return { anchor: Date.parse(anchor), interval, timeZone }
}

function restOfCycle(cycle: Cycle, from: number): { to: number; share: Share } {
  const whole = cycleAround(cycle, from)
  return { to: whole.to, share: { ms: whole.to - from, cycleMs: whole.to - whole.from } }
}

/** Usage follows the plan from month to month, but the year's base stays as it was paid. */
function termsWithin(year: PaidYear, latest: FrozenTerms | null): FrozenTerms {
  const { currency, baseAmount, interval, baseTiming, usageInterval } = year.terms
  return latest?.currency === currency
    ? { ...latest, baseAmount, interval, baseTiming, usageInterval }
    : year.terms
}

/** The next period of a schedule. It reads and writes nothing. */
export function nextStep(plans: Plans, schedule: Schedule): Step {
  const { subject, subjectId, nextAt: from, quotaFrom, carried } = schedule
  const { trialEndsAt, cutCycle, year } = carried
  const step = (
    opened: Pick<Opened, "to" | "assignment" | "terms" | "inputs" | "trial">,
    changes: Partial<Schedule>,
  ): Step => {
    const { to, assignment, terms, inputs } = opened
    const { advance } = inputs
    const hasMoreMonths = advance && Date.parse(advance.endsAt) > to
    const left = { ...(year && carried), year: hasMoreMonths ? { assignment, terms, advance } : undefined }
    return {
      period: {
        subject,
        subjectId,
        from,
        quotaFrom,
        ...opened,
        inputs: withIncluded(opened, cycleOf(assignment), cutCycle),
      },
      paysInAdvance: advance !== undefined && !year,
      next: { ...schedule, ...changes, nextAt: to, quotaFrom: to, carried: left },
    }
  }

  if (year) {
    const { assignment, advance } = year
    const { to, share } = restOfCycle({ ...cycleOf(assignment), interval: "month" }, from)
    const terms = termsWithin(year, plans.termsOf(assignment, from))
    return step({ to, assignment, terms, inputs: { share, advance } }, {})
  }

  const terms = plans.termsOf(schedule.assignment, from) ?? schedule.terms
  if (trialEndsAt !== undefined) {
    const { assignment } = schedule
    // Seats and storage are priced by the cycle, so a trial pays for its part of one.
    const interval = terms.usageInterval ?? assignment.interval
    const cycleMs = cycleBoundary({ ...cycleOf(assignment), anchor: from, interval }, 1) - from
    const inputs = { share: { ms: trialEndsAt - from, cycleMs } }
    return step({ to: trialEndsAt, assignment, terms: termsOfTrial(terms), inputs, trial: true }, { terms })
  }

  // A plan whose base is now for another interval starts a cycle of that length.
  const { interval = schedule.assignment.interval } = terms
  const assignment =
    interval === schedule.assignment.interval
      ? schedule.assignment
      : { ...schedule.assignment, interval, anchor: iso(from) }
  const ofBase = restOfCycle(cycleOf(assignment), from)
  const inAdvance = terms.baseTiming === "advance"
  const { to, share } =
    inAdvance && terms.usageInterval && interval === "year"
      ? restOfCycle({ ...cycleOf(assignment), interval: terms.usageInterval }, from)
      : ofBase
  const own: Inputs = { share }
  if (inAdvance) own.advance = { ...ofBase.share, endsAt: iso(ofBase.to), unusedMs: 0 }
  return step({ to, assignment, terms, inputs: withEarlierPart(terms, own, cutCycle) }, { assignment, terms })
}

/** A subscription that was cancelled in a paid year ends with that year's last month. */
export function hasEnded({ carried }: Schedule): boolean {
  return carried.cancelled === true && !carried.year
}

function baseInAdvance({ subject, from, terms, inputs }: Opened, now: number): PeriodResult[] {
  const { ms, cycleMs, endsAt } = inputs.advance!
  if (prorated(terms.baseAmount, { ms, cycleMs }) === 0) return []
  const paid = { id: periodIdOf(subject, from), subject, from, to: Date.parse(endsAt), terms }
  return [advanceResult(paid, { ms, cycleMs }, iso(now))]
}

export type OpenedPeriods = { periods: Opened[]; inAdvance: PeriodResult[] }

/** Opens every period of these locked subjects that has begun by `now`, and bills the bases that are due with them. */
export async function openDuePeriods(
  context: Context,
  transaction: Sql,
  subjectIds: number[],
  now: number,
): Promise<OpenedPeriods> {
  const opened: OpenedPeriods = { periods: [], inAdvance: [] }
  const due = await dueSchedules(transaction, subjectIds, now)
  if (due.length === 0) return opened
  const plans = await context.plans.read(transaction)
  const schedules = due.map((schedule) => {
    while (schedule.nextAt <= now && !hasEnded(schedule)) {
      const { period, paysInAdvance, next } = nextStep(plans, schedule)
      opened.periods.push(period)
      if (paysInAdvance) opened.inAdvance.push(...baseInAdvance(period, now))
      schedule = next
    }
    return schedule
  })
  await insertPeriods(transaction, opened.periods)
  // A base in advance covers no events, so it has no hours and its watermark is below every one.
  const results = opened.inAdvance.map((result) => ({ result, hours: Buffer.alloc(0), arrivalSum: 0n }))
  await writeResults(context, transaction, results, { watermark: 0, now })
  await saveSubscriptions(
    transaction,
    schedules.filter((schedule) => !hasEnded(schedule)),
  )
  await deleteSubscriptions(
    transaction,
    schedules.filter(hasEnded).map(({ subjectId }) => subjectId),
  )
  return opened
}
