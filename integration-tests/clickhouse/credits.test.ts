import { expect, test } from "vitest"
import { perCall } from "../module/billing-support"
import { customerOf } from "../module/credit-support"
import { useClickHouse } from "./harness"

const createDatabases = useClickHouse()

test("a meter in ClickHouse draws credits on its bills, and takes no spend limit", async () => {
  const { ledger, providers } = await createDatabases()
  const { usage } = await ledger.start({ providers, sink: "clickhouse", plans: { metered: perCall(1) } })
  const customer = customerOf({ ...ledger, usage }, "far away")
  await customer.subscribe("04-01", "metered")
  await customer.grant("04-03", 100, { until: "04-15" })
  await customer.use("04-02", 7)
  await customer.use("04-04", 20)
  expect(await customer.balance("04-14")).toMatchObject({ available: 80 })
  await customer.use("04-05", 30)
  expect(await customer.balance("04-14")).toMatchObject({ available: 50 })
  await customer.use("04-15", 9)

  await expect(usage.setLimits({ subject: customer.subject, spendLimit: 1 })).rejects.toThrow("Postgres sink")
  const prepaid = { name: "prepaid", terms: { ...perCall(1), prepaid: true } }
  await expect(usage.savePlan(prepaid)).rejects.toThrow("Postgres sink")
  expect(await customer.bills("05-02")).toEqual(["04-01 05-01: usage 66, credit -50"])
})
