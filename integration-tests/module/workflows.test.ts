import { asValue } from "@medusajs/framework/awilix"
import { createMedusaContainer } from "@medusajs/framework/utils"
import { expect, it } from "vitest"
import * as workflows from "../../src/workflows"
import { perCall } from "./billing-support"
import { useLedger } from "./harness"

const ledger = useLedger({ plans: { pro: perCall(1) } })
const invalid = new Date("yesterday")
const subject = "cus_01"

async function errorOf(workflow, input: object) {
  const container = createMedusaContainer().register({ usage: asValue(ledger.usage) })
  return (await workflow(container).run({ input, throwOnError: false })).errors[0]?.error.message
}

it("clears no history up to an invalid Date", async () => {
  expect(await errorOf(workflows.clearUsageHistoryWorkflow, { subject, before: invalid })).toMatch(/^before:/)
  expect(await errorOf(workflows.clearUsageHistoryWorkflow, { subject })).toBeUndefined()
})

it("anchors no subscription at an invalid Date", async () => {
  const input = { subject, plan: "pro", anchor: invalid }
  expect(await errorOf(workflows.subscribeToUsagePlanWorkflow, input)).toMatch(/^anchor:/)
})

it("settles no event at an invalid Date", async () => {
  const use = { meter: "api", subject, quantity: 1 }
  const { reservationId } = await ledger.usage.reserve(use)
  const input = { reservationId, events: [{ ...use, occurredAt: invalid }] }
  expect(await errorOf(workflows.settleQuotaWorkflow, input)).toMatch(/^events\[0\]\.occurredAt:/)
})

it("records no NaN as a property", async () => {
  const events = [{ meter: "api", subject, quantity: 1, properties: { ratio: NaN } }]
  expect(await errorOf(workflows.recordUsageWorkflow, { events })).toMatch(/properties: holds NaN/)
})
