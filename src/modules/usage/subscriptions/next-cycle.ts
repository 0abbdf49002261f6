import type { z } from "zod"
import type { PlanChoice, subscribeSchema } from "../../../contracts/periods"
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
type NextCycle = { choice: PlanChoice; nextAt: number; cuts: boolean }

export function sameChoice(left: PlanChoice, right: PlanChoice): boolean {
  return canonicalJson(left) === canonicalJson(right)
}

/** What a call to `subscribe` comes to for a locked subject. */
export async function nextCycle(
  sql: Sql,
  request: Request,
  { subjectId, now, running }: Standing,
): Promise<NextCycle> {
  const schedule = await readSubscription(sql, subjectId)
  const current = running?.choice ?? schedule?.choice
  const choose = (anchor: number): PlanChoice => ({
    plan: request.plan,
    overrides: request.overrides ?? null,
    anchor: iso(request.anchor ?? anchor),
    interval: request.interval ?? current?.interval ?? "month",
    timeZone: request.timeZone ?? current?.timeZone ?? "UTC",
  })
  const kept = current && choose(Date.parse(current.anchor))
  // Asking again for what is running changes nothing, so that a retry never bills a second base amount.
  const restarts =
    request.effective === "now" && !(kept && running?.choice && sameChoice(kept, running.choice))
  const freeFrom = !running ? now : restarts ? earliestEnd(running, now) : running.to
  const start = schedule && !restarts ? schedule.nextAt : freeFrom
  const keepsCycle =
    kept && !restarts && kept.interval === current.interval && kept.timeZone === current.timeZone
  const choice = keepsCycle ? kept : choose(start)

  const othersEnd = (await latestPeriod(sql, subjectId, { except: running?.id }))?.to ?? 0
  if (othersEnd > Math.max(freeFrom, request.anchor ?? start)) {
    throw new UsageError(
      "not_allowed",
      `The subject has periods ahead that were opened by hand. Give an anchor of ${iso(othersEnd)} or later.`,
    )
  }
  const cuts = restarts && running !== undefined
  // A subject that is being billed gets no gap, whatever the anchor.
  const continues = (cuts || running?.choice) && othersEnd <= freeFrom
  const nextAt = continues ? freeFrom : Math.max(Date.parse(choice.anchor), running ? freeFrom : othersEnd)
  return { choice, nextAt, cuts }
}
