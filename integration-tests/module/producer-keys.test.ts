import { asValue } from "@medusajs/framework/awilix"
import { createMedusaContainer } from "@medusajs/framework/utils"
import { createStep, createWorkflow } from "@medusajs/framework/workflows-sdk"
import { expect, it } from "vitest"
import { createProducerKeyStep } from "../../src/workflows"
import { useLedger } from "./harness"

const ledger = useLedger()
const create = (title: string, more = {}) =>
  ledger.usage.createProducerKey({ title, can: ["record"], ...more })

it("shows a token once, and stores only its hash", async () => {
  const meters = ['a,"b"\\', "NULL"]
  const { token, ...key } = await create("Gateway", { meters })

  expect(key).toMatchObject({ title: "Gateway", can: ["record"], meters, revokedAt: null })
  expect((await ledger.usage.listProducerKeys()).producerKeys).toEqual([key])
  expect(JSON.stringify(await ledger.sql("select * from usage_producer_key"))).not.toContain(
    token.slice(7, -4),
  )
})

it("tells apart tokens that are checked together, and knows a revoked one in every process", async () => {
  const [kept, revoked] = [await create("Kept"), await create("Revoked")]
  const other = (await ledger.start()).usage
  const titles = () =>
    Promise.all(
      [kept.token, revoked.token, `${kept.token}0`].map(
        async (token) => (await other.authenticateProducerKey(token))?.title,
      ),
    )
  expect(await titles()).toEqual(["Kept", "Revoked", undefined])

  const first = await ledger.usage.revokeProducerKey({ id: revoked.id })

  expect(await titles()).toEqual(["Kept", undefined, undefined])
  expect(await ledger.usage.revokeProducerKey({ id: revoked.id })).toEqual(first)
  await expect(ledger.usage.revokeProducerKey({ id: "upk_none" })).rejects.toMatchObject({
    type: "not_found",
  })
})

it("lists keys in pages, newest first", async () => {
  const made = [await create("1"), await create("2"), await create("3")]
  const { producerKeys, nextCursor } = await ledger.usage.listProducerKeys({ limit: 2 })
  const next = await ledger.usage.listProducerKeys({ limit: 1, cursor: nextCursor })

  expect([...producerKeys, ...next.producerKeys].map(({ id }) => id)).toEqual(
    made
      .map(({ id }) => id)
      .sort()
      .reverse(),
  )
})

it.each([
  [{ can: [] }, 'can: must hold "record", "decide" or both'],
  [{ can: ["read"] }, 'can[0]: must be "record" or "decide"'],
  [{ meters: [] }, "meters: must name a meter, or be left out"],
])("refuses %j", (more, message) => expect(create("Wrong", more)).rejects.toThrow(message))

it("revokes a new key when a later step of its workflow fails", async () => {
  const fail = createStep("fail", () => Promise.reject(new Error("later")))
  const workflow = createWorkflow("create-then-fail", () => {
    createProducerKeyStep({ title: "Undone", can: ["decide"] })
    fail()
  })

  await workflow(createMedusaContainer().register({ usage: asValue(ledger.usage) })).run({
    throwOnError: false,
  })

  const { producerKeys } = await ledger.usage.listProducerKeys()
  expect(producerKeys.find(({ title }) => title === "Undone")!.revokedAt).not.toBeNull()
})
