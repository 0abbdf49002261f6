import { formatMoney } from "../../src/core/money"
import type { Line } from "../../src/core/rating/rating"
import type { ClosedPeriod, PeriodPage, PeriodVerification } from "../../src/contracts/periods"
import type { EventPage } from "../../src/contracts/reading"
import type { PeriodResult } from "../../src/core/rating/result"
import { DAY_MS, iso, type Window } from "../../src/core/time"
import { count, heading, type Stage, table } from "../stage"
import { CUSTOMERS } from "../traffic"

function describe(line: Line): string[] {
  if (line.type !== "usage") return [`${line.type} amount`, ""]
  return [line.where ? `${line.meter} ${JSON.stringify(line.where)}` : line.meter, count(line.quantity)]
}

async function verify(stage: Stage, { periodId, currency }: PeriodResult): Promise<void> {
  const check = await stage.get<PeriodVerification>(`/usage/periods/${periodId}/verify`)
  const outstanding = formatMoney(check.outstanding, currency)
  console.log(
    `  verifyPeriod: matches ${check.matches}, settled ${check.settled}, outstanding ${outstanding}`,
  )
  for (const { meter, hours } of check.lines) {
    for (const { hour, cause } of hours) console.log(`    ${meter} differs in the hour of ${hour}: ${cause}`)
  }
}

export async function billMonth(stage: Stage, since: number, month: Window): Promise<void> {
  const subject = CUSTOMERS[0].id
  heading(`3. Close ${iso(month.from).slice(0, 7)} for ${subject}, and verify it`)
  for (const { id, plan } of CUSTOMERS) {
    if (plan) await stage.post("/usage/subscriptions", { subject: id, plan, anchor: iso(since) })
  }
  const window = { startsAt: iso(month.from), endsAt: iso(month.to) }
  const { result } = await stage.post<ClosedPeriod>("/usage/periods/close", { subject, ...window })
  const money = (amount: number) => formatMoney(amount, result.currency)
  table([
    ["line", "quantity", "amount"],
    ...result.lines.map((line) => [...describe(line), money(line.amount)]),
    ["total", "", money(result.total)],
  ])
  console.log(`\n  digest: ${result.digest}`)
  await verify(stage, result)

  heading("4. Correct an event after the close")
  const { events } = await stage.get<EventPage>("/usage/events", {
    meter: "tokens",
    subject,
    from: iso(month.from + 14.5 * DAY_MS),
    to: window.endsAt,
    properties: JSON.stringify({ model: "large" }),
    limit: "1",
  })
  const [wrong] = events
  await stage.post("/usage/corrections", { key: wrong.key, idempotencyKey: "refund-1" })
  console.log(`  Took back the ${count(wrong.quantity)} tokens of ${wrong.occurredAt}.`)
  await verify(stage, result)
  const { result: adjustment } = await stage.post<{ result: PeriodResult }>(
    `/usage/periods/${result.periodId}/adjust`,
  )
  console.log(
    `  adjustPeriod: revision ${adjustment.revision} for ${money(adjustment.total)}. The first result stands.`,
  )
  await verify(stage, result)
}

/** Leaves something to do on every page: orders that lack an address or a card, a conflict, and a late event to adjust for. */
export async function leaveWorkToDo(stage: Stage, month: Window): Promise<string> {
  await stage.post("/usage/billing/run")
  await stage.post(`/customers/${CUSTOMERS[3].id}/addresses`, { country_code: "de", city: "Bremen" })
  await stage.post("/usage/orders/run")

  const subject = CUSTOMERS[1].id
  const late = {
    meter: "tokens",
    subject,
    quantity: 2_400_000,
    occurredAt: iso(month.to - 2.25 * DAY_MS),
    idempotencyKey: "batch-job-7",
    source: "batch-worker",
    properties: { model: "large" },
  }
  await stage.post("/usage/events?wait=true", late)
  await stage.post("/usage/events?wait=true", { ...late, quantity: 2_500_000 })
  const { periods } = await stage.get<PeriodPage>("/usage/periods", { subject, status: "closed" })
  return periods[0].id
}
