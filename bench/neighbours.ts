import { setTimeout as sleep } from "node:timers/promises"
import type { UsageModuleService } from "../src/modules/usage"
import { load, subjectName } from "./events"
import { longestStall, milliseconds, mustEqual, openSides } from "./tools"
import type { Bench } from "./tools"

const meter = "api_request"
const HEAVY = subjectName(0)
const CALLERS = 8
const PAUSE_MS = 10
const terms = { currency: "usd", rates: [{ meter, unitAmount: 1 }], quotas: [{ meter, limit: 1e15 }] }

/** How long each call of other subjects took while `work` ran, in order of duration. */
async function callsDuring(usage: UsageModuleService, work: () => Promise<unknown>): Promise<number[]> {
  const times: number[] = []
  let running = true
  const callers = Array.from({ length: CALLERS }, async (_, caller) => {
    const event = { meter, subject: subjectName(1 + caller), quantity: 1 }
    const call = async (): Promise<void> => {
      if (caller % 2 === 0) mustEqual("Degraded", (await usage.consume(event)).degraded, false)
      else await usage.record(event, { wait: true })
    }
    for (; running; await sleep(PAUSE_MS)) times.push(await milliseconds(call))
  })
  await work().finally(() => (running = false))
  await Promise.all(callers)
  return times.sort((left, right) => left - right)
}

const p99 = (sorted: number[]): number => sorted[Math.floor(sorted.length * 0.99)]

export async function neighbours(bench: Bench): Promise<void> {
  await manyMeters(bench)
  await largeSubject(bench)
}

async function manyMeters(bench: Bench): Promise<void> {
  const { usage, close } = await openSides(bench, { plans: { pro: terms }, billing: { closeDelayMs: 0 } })
  const billOf = async (count: number): Promise<{ ms: number; stall: number }> => {
    const subject = `with ${count} meters`
    await usage.subscribe({ subject, plan: "pro" })
    const events = Array.from({ length: count }, (_, index) => ({
      meter: `meter_${index}`,
      subject,
      quantity: 1,
    }))
    let ms = 0
    const stall = await longestStall(async () => {
      ms = await milliseconds(async () => {
        for (let start = 0; start < count; start += 10_000)
          await usage.record(events.slice(start, start + 10_000))
        const { period } = await usage.getSubject(subject)
        await usage.cancelSubscription({ subject, effective: "now" })
        await sleep(5)
        const { result } = await usage.closePeriod({ periodId: period!.id })
        mustEqual("Lines", result.lines.filter(({ type }) => type === "usage").length, count + 1)
        mustEqual("Verified", (await usage.verifyPeriod(period!.id)).matches, true)
      })
    })
    return { ms, stall }
  }
  const [few, many] = [await billOf(bench.size(2_000)), await billOf(bench.size(20_000))]
  const name = "Record, preview, close and verify 20,000 meters of one subject, against ten times 2,000"
  bench.report.add({ name, unit: "ms", ours: many.ms, other: 10 * few.ms })
  bench.report.add({ name: "The longest stall of the event loop meanwhile", unit: "ms", ours: many.stall })
  await close()
}

/** What one large subject costs the others. */
async function largeSubject(bench: Bench): Promise<void> {
  const { usage, close } = await openSides(bench, { billing: terms, plans: { pro: terms } })
  const count = bench.size(2_000_000)
  const start = Date.now() - 20 * 86_400_000
  await usage.subscribe({ subject: HEAVY, plan: "pro", anchor: new Date(start) })
  await load(
    usage,
    { subjects: 1, instant: (index) => start + Math.floor((index / count) * 19 * 86_400_000) },
    count,
  )
  await callsDuring(usage, () => sleep(2_000))
  const usual = p99(await callsDuring(usage, () => sleep(10_000)))
  const report = (during: string, times: number[]): void => {
    const name = `Other subjects' slowest call ${during}, against their usual p99`
    bench.report.add({ name, unit: "ms", ours: times.at(-1)!, other: usual, target: 0.1 })
  }

  const abandonRequests = async (): Promise<void> => {
    for (let round = 0; round < 100; round++) {
      const signal = AbortSignal.timeout(50)
      for (let request = 0; request < 20; request++) usage.getCustomerUsage(HEAVY, { signal }).catch(() => {})
      await sleep(100)
    }
  }
  const billMeanwhile = async (): Promise<void> => {
    await sleep(5_000)
    const ours = await milliseconds(() =>
      usage.subscribe({ subject: "new", plan: "pro" }).then(() => usage.runBilling()),
    )
    bench.report.add({ name: "`subscribe` and `runBilling` among those requests", unit: "ms", ours })
  }
  report(
    "while a customer abandons 200 reads a second",
    await callsDuring(usage, () => Promise.all([abandonRequests(), billMeanwhile()])),
  )

  let sent = 0
  const backdated = setInterval(
    () => void usage.record({ meter, subject: HEAVY, quantity: 1, occurredAt: new Date(start + ++sent) }),
    1_000,
  )
  const erase = async (): Promise<void> => {
    const ours = await milliseconds(() => usage.eraseSubject({ subject: HEAVY }))
    bench.report.add({ name: "Erasing 2M events, with one backdated event a second", unit: "ms", ours })
  }
  report("during that erasure", await callsDuring(usage, erase))
  clearInterval(backdated)
  await close()
}
