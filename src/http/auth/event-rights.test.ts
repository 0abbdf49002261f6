import { expect, it, vi } from "vitest"
import { HttpError } from "../errors"
import { checkEventRights } from "./event-rights"

// Medusa's RBAC needs a licence, so this stands in for its verdict on the caller's roles.
vi.mock("./permissions", () => ({
  RESOURCE: "usage",
  async authorize({ policies }, _, operation) {
    if (!policies.includes(operation)) throw new HttpError("forbidden", "Forbidden")
  },
}))

const event = { meter: "sms", subject: "cus_1", quantity: 1 }
const check = (policies, change) =>
  checkEventRights({ policies, scope: { resolve: () => ({}) } }, {}, [event, { ...event, ...change }])

it.each([{ quantity: -1 }, { key: "uev_1" }, { properties: { correction_of: "uev_1" } }])(
  "wants usage:update for an event with %j",
  async (change) => {
    await expect(check(["create"], change)).rejects.toThrow(/^events\[1\]\..*usage:update$/)
    await expect(check(["create", "update"], change)).resolves.toBeUndefined()
  },
)

it("wants no more than the route does for other events", async () => {
  await expect(check(["create"], { quantity: 0, key: null })).resolves.toBeUndefined()
})
