import { expect, it, onTestFinished } from "vitest"
import { query } from "../harness/postgres"
import { startBank } from "../support/bank"
import { createTestApp } from "../support/host"
import {
  billJanuary,
  call,
  openInGermany,
  ORDER_FIXTURES,
  orderShop,
  STRIPE,
  TEST_PAY,
} from "../support/order-shop"
import { booksOf, freezeAt, KILL_POINTS, PAID_ONCE } from "../support/order-steps"
import { SLOW } from "../support/slow"

it.runIf(SLOW)(
  "gives one order and one charge after a kill at every step, with two workers racing to resume",
  async () => {
    const bank = await startBank()
    const app = await createTestApp({ sources: [ORDER_FIXTURES] })
    onTestFinished(() => app.close().then(bank.close))
    // Alone, since Medusa fails to start when two processes register a new payment provider at once.
    const victim = await app.start(orderShop(bank))
    const workers = await Promise.all([0, 1].map(() => app.start(orderShop(bank))))
    await openInGermany(victim)

    // Each order is held at its own step, so that one SIGKILL strikes all the steps.
    const own = await freezeAt(victim, bank, KILL_POINTS, { prefix: "cus_own" })
    await call(victim, "POST /test/collect", { providerId: STRIPE })
    const charging = KILL_POINTS.filter(({ card }) => card === "good").slice(6)
    const stripe = await freezeAt(victim, bank, charging, { prefix: "cus_stripe", providerId: STRIPE })
    const race = () => Promise.all(workers.map((worker) => call(worker, "POST /admin/usage/orders/run")))
    expect((await race()).map(({ placed, paid }) => placed + paid)).toEqual([0, 0])
    await victim.kill()

    // As five minutes would.
    await query(app.databaseUrl, "update usage_order set leased_until_ms = 0")
    const runs = await race()
    expect(runs.map(({ paid }) => paid > 0)).toEqual([true, true])
    while ((await race()).some(({ more }) => more));

    for (const { subject, point } of [...own, ...stripe])
      expect(await booksOf(workers[0], bank, subject), `${subject} ${point}`).toEqual(PAID_ONCE)
    expect((await call(workers[0], "GET /admin/usage/problems")).problems).toEqual([])

    // Nobody asks for this one: a process that runs jobs must find it.
    await call(workers[0], "POST /test/customers", { ids: ["cus_job"], country: "de", providerId: TEST_PAY })
    await billJanuary(workers[0], "cus_job", 1_000)
    await app.start({ ...orderShop(bank), workerMode: "shared", env: { USAGE_ORDERS_CRON: "* * * * * *" } })
    await expect.poll(() => booksOf(workers[0], bank, "cus_job"), { timeout: 60_000 }).toEqual(PAID_ONCE)
  },
  600_000,
)
