import { createApp } from "../integration-tests/harness/host"
import { startBank } from "../integration-tests/support/bank"
import {
  billJanuary,
  call,
  openInGermany,
  ORDER_FIXTURES,
  orderShop,
  TEST_PAY,
} from "../integration-tests/support/order-shop"
import { fromCallers, mustEqual, perSecond } from "./tools"
import type { Bench } from "./tools"

/** One run whatever --runs says, since it times each of a thousand orders already. */
export async function orders(bench: Bench): Promise<void> {
  const bank = await startBank()
  const app = await createApp({ postgresUrl: bench.postgresUrl, sources: [ORDER_FIXTURES] })
  const host = await app.start(orderShop(bank))
  await openInGermany(host)

  async function ordersPerSecond(prefix: string, count: number): Promise<number> {
    const ids = Array.from({ length: count }, (_, index) => `cus_${prefix}_${index}`)
    for (let first = 0; first < count; first += 250) {
      const customers = { ids: ids.slice(first, first + 250), country: "de", providerId: TEST_PAY }
      await call(host, "POST /test/customers", customers)
    }
    await fromCallers(4, count, (index) => billJanuary(host, ids[index], 1_000))
    const rate = await perSecond(count, async () => {
      while ((await call(host, "POST /admin/usage/orders/run")).more);
    })
    mustEqual("Customers charged once", ids.filter((id) => bank.taken(id).join() === "1190").length, count)
    const { results } = await call(host, "GET /admin/usage/results?limit=10000")
    mustEqual("Orders not paid", results.filter(({ order }) => order?.status !== "paid").length, 0)
    return rate
  }

  await ordersPerSecond("warm", bench.size(20))
  const few = await ordersPerSecond("few", bench.size(100))
  const many = await ordersPerSecond("many", bench.size(1_000))
  bench.report.add({ name: "Place, tax and charge 100 subjects' orders", unit: "orders/s", ours: few })
  bench.report.add({
    name: "The same for 1,000 subjects, against the rate for 100",
    unit: "orders/s",
    ours: many,
    other: few,
    target: 0.8,
  })
  await app.close()
  bank.close()
}
