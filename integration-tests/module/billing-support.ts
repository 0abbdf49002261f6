import type { UsageModuleService } from "../../src/modules/usage/service"

export const JANUARY = { startsAt: "2026-01-01T00:00:00.000Z", endsAt: "2026-02-01T00:00:00.000Z" }

export const perCall = (unitAmount: number, baseAmount?: number) => ({
  currency: "usd",
  baseAmount,
  rates: [{ meter: "api", unitAmount }],
})

/** Writes one event on the meter "api", unless `more` names another, and returns its key. */
export async function use(
  usage: UsageModuleService,
  subject: string,
  quantity: number,
  occurredAt: string,
  more = {},
) {
  return (await usage.record({ meter: "api", subject, quantity, occurredAt, ...more }, { wait: true }))
    .keys[0]
}

/** The earliest first. */
export async function periodsOf(usage: UsageModuleService, subject: string) {
  return (await usage.listPeriods({ subject, limit: 1_000 })).periods.reverse()
}

export async function evidenceLines(usage: UsageModuleService, periodId: string) {
  let text = ""
  for await (const piece of await usage.exportEvidence(periodId)) text += piece
  return text.trimEnd().split("\n")
}
