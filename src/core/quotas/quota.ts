import { z } from "zod"
import { calendarWindow } from "../calendar"
import type { CalendarUnit } from "../calendar"
import { Funds, MONEY_REFUSALS } from "../credits/purse"
import { instant } from "../output"
import { QUOTA_WINDOWS } from "../rating/terms"
import type { Quota, QuotaPer } from "../rating/terms"
import { contains, isoOfEdge } from "../time"
import type { Window } from "../time"

export const QuotaState = z.object({
  meter: z.string(),
  per: z.enum(QUOTA_WINDOWS),
  mode: z.enum(["hard", "soft"]),
  from: instant,
  resetsAt: instant,
  limit: z.number().describe("The plan's limit plus `granted`."),
  used: z.number().describe("Only rises within a window."),
  corrected: z.number(),
  granted: z.number(),
  reserved: z.number(),
  remaining: z.number().describe("`limit - used + corrected - reserved`, and at least zero."),
  exceeded: z.boolean(),
})
export type QuotaState = z.infer<typeof QuotaState>

export const RefusalReason = z.enum([
  "limit_reached",
  "key_reused",
  "no_plan",
  "unavailable",
  ...MONEY_REFUSALS,
])
export type RefusalReason = z.infer<typeof RefusalReason>

/** The figures are those of the tightest quota, and null when there is none. */
export const QuotaDecision = z.object({
  allowed: z.boolean(),
  reason: RefusalReason.nullable(),
  exceeded: z.boolean(),
  duplicate: z.boolean(),
  degraded: z.boolean(),
  used: z.number().nullable(),
  limit: z.number().nullable(),
  remaining: z.number().nullable(),
  resetsAt: instant.nullable(),
  key: z.string().nullable().describe("The key of the first event that an allowed `consume` recorded."),
  quotas: z.array(QuotaState),
  ...Funds.shape,
})
export type QuotaDecision = z.infer<typeof QuotaDecision>

export type Counter = Window & {
  per: QuotaPer
  used: number
  corrected: number
  granted: number
  announced: string[]
}

export function emptyCounter(per: QuotaPer, window: Window): Counter {
  return { per, ...window, used: 0, corrected: 0, granted: 0, announced: [] }
}

export type Pair = { subject: string; meter: string }

/** Where a subject stands on one meter. Quotas with the same `per` share a counter. */
export type Account = Pair & {
  quotas: Quota[]
  counters: Counter[]
  reserved: number
  timeZone?: string
  /** The meter is for subscribers only, and the subject is none. */
  lacksPlan?: boolean
}

export function pairId({ subject, meter }: Pair): string {
  return `${subject}\x1f${meter}`
}

/** `base`, with each of `own` in place of the one for the same meter and window. */
export function overlaid<Own extends Pick<Quota, "meter" | "per">>(
  base: Quota[],
  own: Own[],
): (Quota | Own)[] {
  const isReplaced = ({ meter, per }: Quota): boolean =>
    own.some((one) => one.meter === meter && one.per === per)
  return [...base.filter((quota) => !isReplaced(quota)), ...own]
}

// Every decision asks for the running windows, and working one out costs more than the rest of it.
const lastWindows = new Map<string, Window>()

function runningWindow(now: number, unit: CalendarUnit, timeZone: string): Window {
  const id = unit + timeZone
  const last = lastWindows.get(id)
  return last && contains(last, now)
    ? last
    : lastWindows.set(id, calendarWindow(now, unit, timeZone)).get(id)!
}

/** Days and months follow the subscription's zone. Hours are UTC's. */
export function quotaWindow(per: QuotaPer, now: number, period: Window | null, timeZone = "UTC"): Window {
  if (per === "period") return period ?? runningWindow(now, "month", "UTC")
  return runningWindow(now, per, per === "hour" ? "UTC" : timeZone)
}

export function counterFor(account: Account, quota: Quota): Counter {
  return account.counters.find(({ per }) => per === quota.per)!
}

/** Negative once the limit is passed. */
function headroom(account: Account, quota: Quota): number {
  const { granted, used, corrected } = counterFor(account, quota)
  return quota.limit + granted - used + corrected - account.reserved
}

export function quotaStates(account: Account): QuotaState[] {
  return account.quotas.map((quota) => {
    const { from, to, used, corrected, granted } = counterFor(account, quota)
    const left = headroom(account, quota)
    return {
      meter: account.meter,
      per: quota.per,
      mode: quota.mode,
      from: isoOfEdge(from),
      resetsAt: isoOfEdge(to),
      limit: quota.limit + granted,
      used,
      corrected,
      granted,
      reserved: account.reserved,
      remaining: Math.max(0, left),
      exceeded: left < 0,
    }
  })
}

export type Verdict = { reason: RefusalReason | null; exceeded: boolean; duplicate: boolean }

export function judge(account: Account, quantity: number): Verdict {
  if (account.lacksPlan) return { reason: "no_plan", exceeded: false, duplicate: false }
  const passed = account.quotas.filter((quota) => quantity > headroom(account, quota))
  const refused = passed.some(({ mode }) => mode === "hard")
  return { reason: refused ? "limit_reached" : null, exceeded: passed.length > 0, duplicate: false }
}

/** What a call asks of one account. */
export type Ask = { account: Account; quantity: number }

/** All or none: one refusal refuses the call, and the lack of a plan outranks any quota. */
export function judgeAll(asks: Ask[]): Verdict {
  const verdicts = asks.map(({ account, quantity }) => judge(account, quantity))
  return (
    verdicts.find(({ reason }) => reason === "no_plan") ??
    verdicts.find(({ reason }) => reason) ??
    verdicts.find(({ exceeded }) => exceeded) ??
    verdicts[0]
  )
}

export function judgeRepeat(asks: Ask[], same: boolean): Verdict {
  const exceeded = asks.some(({ account }) => judge(account, 0).exceeded)
  return { reason: same ? null : "key_reused", exceeded, duplicate: same }
}

export function raise(account: Account, quantity: number): void {
  for (const counter of account.counters) counter.used += quantity
}

/** The answer to a call, from the accounts as it left them. */
export function decisionOf(asks: Ask[], verdict: Verdict, key: string | null = null): QuotaDecision {
  const quotas =
    asks.length === 1 ? quotaStates(asks[0].account) : asks.flatMap(({ account }) => quotaStates(account))
  const asked = (meter: string): number => asks.find(({ account }) => account.meter === meter)!.quantity
  // A refusal is explained by the quota that goes on refusing longest, since that is when to come back.
  const [tightest] =
    verdict.reason === "limit_reached"
      ? quotas
          .filter(
            ({ meter, mode, remaining, exceeded }) =>
              mode === "hard" && (exceeded || remaining < asked(meter)),
          )
          .sort(
            (left, right) =>
              Date.parse(right.resetsAt) - Date.parse(left.resetsAt) || left.remaining - right.remaining,
          )
      : quotas.length > 1
        ? quotas.toSorted((left, right) => left.remaining - right.remaining)
        : quotas
  return {
    allowed: verdict.reason === null,
    reason: verdict.reason,
    exceeded: verdict.exceeded,
    duplicate: verdict.duplicate,
    degraded: false,
    used: tightest?.used ?? null,
    limit: tightest?.limit ?? null,
    remaining: tightest?.remaining ?? null,
    resetsAt: tightest?.resetsAt ?? null,
    key,
    quotas,
  }
}

export type DueThreshold = { quota: Quota; counter: Counter; threshold: number; mark: string }

/** Thresholds that usage has reached and that are not announced yet. A new limit has thresholds of its own. */
export function dueThresholds(account: Account): DueThreshold[] {
  const due: DueThreshold[] = []
  for (const quota of account.quotas) {
    const counter = counterFor(account, quota)
    const used = counter.used - counter.corrected
    for (const threshold of quota.thresholds) {
      if (used <= 0 || used * 100 < threshold * (quota.limit + counter.granted)) continue
      const mark = `${threshold}/${quota.limit}`
      if (!counter.announced.includes(mark)) due.push({ quota, counter, threshold, mark })
    }
  }
  return due
}
