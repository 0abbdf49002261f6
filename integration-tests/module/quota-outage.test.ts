import { afterAll, afterEach, beforeAll, beforeEach, expect, it, vi } from "vitest"
import { type RunningModule, startModule } from "../harness/module"
import { type Proxy, startProxy } from "../support/proxy"
import { useLedger } from "./harness"
import { clearOfMidnight, connect, logged, used, whenBlocked } from "./quota-support"

const billing = {
  quotas: [
    { meter: "calls", limit: 10 },
    { meter: "gpu", limit: 10, onFailure: "deny" as const },
  ],
}
const direct = useLedger({ billing })
let proxy: Proxy
let remote: RunningModule
let subjects = 0
let subject: string

beforeAll(async () => void (proxy = await startProxy(direct.url)))
afterAll(() => proxy.close())
beforeEach(clearOfMidnight)
beforeEach(async () => {
  subject = `cus_${++subjects}`
  remote = await startModule(proxy.url, { billing, maxBufferedEvents: 20 })
})
afterEach(async () => {
  proxy.restore()
  await remote.stop()
})

const call = (quantity: number, more = {}) => ({ meter: "calls", subject, quantity, ...more })
const consume = (quantity: number, more = {}) => remote.usage.consume(call(quantity, more))

async function loggedOnceBack(meter = "calls") {
  proxy.restore()
  await vi.waitFor(() => remote.usage.flush(), 15_000)
  return logged(direct.usage, subject, meter)
}

it.each(["refuse", "silence"] as const)("decides from the last count when connections %s", async (fault) => {
  await consume(6, { idempotencyKey: "before" })
  await consume(10, { subject: `${subject}_full` })
  proxy[fault]()

  const answers = await Promise.all(Array.from({ length: 8 }, () => consume(1)))
  expect(answers.map(({ allowed }) => allowed).join()).toBe("true,true,true,true,false,false,false,false")
  expect(answers.every(({ degraded }) => degraded)).toBe(true)
  expect(await consume(6, { idempotencyKey: "before" })).toMatchObject({ allowed: true, duplicate: true })
  expect((await consume(1, { subject: `${subject}_full` })).reason).toBe("limit_reached")
  expect((await consume(1, { meter: "gpu" })).reason).toBe("unavailable")
  expect(await remote.usage.checkQuota(call(1))).toMatchObject({ allowed: false, degraded: true, used: 10 })

  expect(await loggedOnceBack()).toBe(10)
  expect(await logged(direct.usage, subject, "gpu")).toBe(0)
})

it("counts what it allowed meanwhile in its first decision afterwards", async () => {
  proxy.refuse()
  for (let made = 0; made < 10; made++) await consume(1)
  proxy.restore()
  expect(await consume(1)).toMatchObject({ allowed: false, used: 10 })
})

it("stands by a batch whose commit was not answered, and counts it once", async () => {
  await consume(1)
  const dropped = proxy.dropAnswerTo("commit\0")
  const answers = await Promise.all([consume(9), consume(1)])
  await dropped

  expect(answers).toMatchObject([{ allowed: true, degraded: true }, { allowed: false }])
  expect(await loggedOnceBack()).toBe(10)
  expect(await used(direct.usage, subject)).toBe(10)
})

it("does not bill a refusal whose first attempt was still waiting in the database", async () => {
  await consume(1, { meter: "gpu" })
  const holder = await connect(direct.url)
  await holder.query("begin; lock table usage_log in share mode")
  const answer = consume(1, { meter: "gpu" })
  await whenBlocked(direct)
  proxy.refuse()
  expect((await answer).allowed).toBe(false)
  await holder.query("commit")

  expect((await direct.usage.consume(call(1, { meter: "gpu" }))).used).toBe(2)
  expect(await loggedOnceBack("gpu")).toBe(2)
})

it("settles once a reservation that the database never saw", async () => {
  proxy.refuse()
  const { reservationId } = await remote.usage.reserve(call(8))
  expect((await consume(3)).allowed).toBe(false)
  const settle = (...events: object[]) =>
    remote.usage.settle({ reservationId: reservationId!, events: events as never })
  expect(await settle(call(2))).toMatchObject({ degraded: true, alreadySettled: false })
  expect((await settle(call(2), call(1))).alreadySettled).toBe(true)
  expect(await consume(3)).toMatchObject({ allowed: true, used: 5 })

  expect(await loggedOnceBack()).toBe(5)
  expect((await settle(call(2), call(1))).alreadySettled).toBe(true)
  expect(await loggedOnceBack()).toBe(5)
})

it("with a full buffer allows nothing new, and still settles what it had allowed", async () => {
  const { reservationId } = await remote.usage.reserve(call(5))
  proxy.refuse()
  await remote.usage.record(Array.from({ length: 20 }, () => call(1, { meter: "other" })))

  expect((await consume(1)).reason).toBe("unavailable")
  expect((await remote.usage.reserve(call(1))).reason).toBe("unavailable")
  expect((await remote.usage.settle({ reservationId: reservationId!, events: [call(4)] })).accepted).toBe(1)
  expect(await loggedOnceBack()).toBe(4)
})
