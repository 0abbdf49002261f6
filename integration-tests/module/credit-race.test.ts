import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { expect, it, onTestFinished } from "vitest"
import { DAY_MS } from "../../src/core/time"
import { startChild } from "../harness/child"
import { ROOT } from "../harness/paths"
import { until } from "../support/until"
import { periodsOf } from "./billing-support"
import { useLedger } from "./harness"

const rates = [
  { meter: "input", unitAmount: 1 },
  { meter: "output", unitAmount: 2 },
]
const UNIT_COST = 3
const options = {
  plans: { prepaid: { currency: "usd", prepaid: true, rates } },
  billing: { closeDelayMs: 0 },
}
const ledger = useLedger(options)
const SUBJECTS = ["consuming", "reserving"] as const

it("lets three processes spend one balance and never more, while credits and periods come and go", async () => {
  const { usage } = ledger
  const script = path.join(ROOT, "integration-tests/module/credit-racer.ts")
  const racers = [1, 2, 3].map(() =>
    startChild(process.execPath, ["--import", "tsx", script, ledger.url, JSON.stringify(options)], {
      cwd: ROOT,
    }),
  )
  onTestFinished(async () => void (await Promise.all(racers.map((racer) => racer.stop("SIGKILL")))))
  await until("all three run", () => racers.every((racer) => racer.logs().includes("ready")), 120_000)

  const periodEnd = Date.now() + 2_000
  for (const subject of SUBJECTS)
    await usage.subscribe({ subject, plan: "prepaid", interval: "day", anchor: new Date(periodEnd - DAY_MS) })
  const grant = (subject: string, round: number, amount: number, more = {}) =>
    usage.grantCredit({ subject, amount, currency: "usd", idempotencyKey: `${round} ${amount}`, ...more })

  for (let round = 0; round < 8 || Date.now() < periodEnd + 1_500; round++) {
    await Promise.all(SUBJECTS.map((subject) => grant(subject, round, 40)))
    // A settlement may overdraw a credit that has ended, so only `consume` races with ends.
    if (round % 3 === 0) {
      const { id } = await grant("consuming", round, 100_000)
      await sleep(40)
      await usage.voidCredit({ creditId: id })
    } else if (round % 3 === 1) {
      const start = Date.now() + 1_000
      await grant("consuming", round, 100_000, {
        effectiveAt: new Date(start),
        expiresAt: new Date(start + 60),
      }).catch((error) => expect(error.message).toContain("expiresAt"))
    }
    await sleep(60)
    await usage.runBilling()
  }
  await sleep(1_100)
  for (const subject of SUBJECTS)
    await until("it is spent", async () => {
      const { available, reserved } = await usage.getBalance({ subject })
      return available < UNIT_COST && reserved === 0
    })

  await Promise.all(racers.map((racer) => racer.stop()))
  const allowed = racers.map((racer) => JSON.parse(/allowed (.+)/.exec(racer.logs())![1]))
  for (const subject of SUBJECTS) {
    await usage.cancelSubscription({ subject, effective: "now" })
    await sleep(5)
    const periods = await periodsOf(usage, subject)
    for (const { id } of periods) {
      await usage.closePeriod({ periodId: id })
      await usage.adjustPeriod(id)
    }
    expect((await periodsOf(usage, subject)).map(({ total }) => total)).toEqual([0, 0])

    const { credits } = await usage.getBalance({ subject })
    const units = allowed.reduce((total, own) => total + own[subject], 0)
    expect(units).toBeGreaterThan(100)
    expect(credits.reduce((total, { drawn }) => total + drawn, 0)).toBe(units * UNIT_COST)
  }
}, 240_000)
