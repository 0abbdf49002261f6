import { expect } from "vitest"
import type { CallRoute } from "../../support/routes"

export async function walk(call: CallRoute) {
  const subject = "walk-event-search"
  await call("POST /consume", { meter: "searched", subject, quantity: 3, idempotencyKey: "walked" })
  const { events } = await call("GET /overview/events", { subject, key: "walked" })
  expect(events).toMatchObject([{ quantity: 3, remaining: null }])
}
