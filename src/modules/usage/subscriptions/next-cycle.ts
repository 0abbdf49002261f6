import type { z } from "zod"
import type { PlanAssignment, subscribeSchema } from "../../../contracts/periods"
import { UsageError } from "../../../core/errors"
import { canonicalJson } from "../../../core/json"
import { iso } from "../../../core/time"
import type { Sql } from "../database/sql"
import { earliestEnd, latestPeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { readSubscription } from "./schedule"

export type Request = z.output<typeof subscribeSchema>
export type Standing = { subjectId: number; now: number; running: PeriodRow | undefined }

/** `choice` opens periods from `nextAt` on, and with `cuts` the running period ends for that. */
type NextCycle = { assignment: PlanAssignment; nextAt: number; cuts: boolean }

export function sameAssignment(left: PlanAssignment, right: PlanAssignment): boolean {
  return canonicalJson(left) === canonicalJson(right)
}

/** What a call to `subscribe` comes to for a locked subject. */
export async function nextCycle(
  sql: Sql,
  request: Request,
  { subjectId, now, running }: Standing,
): Promise<NextCycle> {
  const schedule = await readSubscription(sql, subjectId)
  const current = running?.assignment ?? schedule?.assignment
  const assign = (anchor: number): PlanAssignment => ({
    plan: request.plan,
    overrides: request.overrides ?? null,
    anchor: iso(request.anchor ?? anchor),
    interval: request.interval ?? current?.interval ?? "month",
    timeZone: request.timeZone ?? current?.timeZone ?? "UTC",
  })
  const kept = current && assign(Date.parse(current.anchor))
  // Asking again for what is running changes nothing, so that a retry never bills a second base amount.
  const restarts =
    request.effective === "now" && !(kept && running?.assignment && sameAssignment(kept, running.assignment))
  const freeFrom = !running ? now : restarts ? earliestEnd(running, now) : running.to
  const start = schedule && !restarts ? schedule.nextAt : freeFrom
  const keepsCycle =
    kept && !restarts && kept.interval === current.interval && kept.timeZone === current.timeZone
  const assignment = keepsCycle ? kept : assign(start)

  const othersEnd = (await latestPeriod(sql, subjectId, { except: running?.id }))?.to ?? 0
  if (othersEnd > Math.max(freeFrom, request.anchor ?? start)) {
    throw new UsageError(
      "not_allowed",
      `The subject has periods ahead that were opened by hand. Give an anchor of ${iso(othersEnd)} or later.`,
    )
  }
  const cuts = restarts && running !== undefined
  // A subject that is being billed gets no gap, whatever the anchor.
  const continues = (cuts || running?.assignment) && othersEnd <= freeFrom
  const nextAt = continues
    ? freeFrom
    : Math.max(Date.parse(assignment.anchor), running ? freeFrom : othersEnd)
  return { assignment, nextAt, cuts }
}
