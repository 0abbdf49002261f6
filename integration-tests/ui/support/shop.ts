import { randomUUID } from "node:crypto"
import { expect, inject } from "vitest"
import { DAY_MS, iso } from "../../../src/core/time"
import { send } from "../../harness/host/server"
import { until } from "../../support/until"

export const shop = inject("shop")

export async function request(
  method: string,
  path: string,
  body?: object,
  headers = {},
  url = shop.url,
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- callers assert on the shape
): Promise<any> {
  const authorization = `Basic ${btoa(`${shop.apiKey}:`)}`
  const answer = await send(`${url}/admin${path}`, method, body, { authorization, ...headers })
  expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300)
  return answer.body
}

export const get = (path: string, query = {}) => request("GET", `${path}?${new URLSearchParams(query)}`)
export const post = (path: string, body = {}, headers = {}) => request("POST", path, body, headers)

const startedAt = Date.now()
export const daysAgo = (days: number) => iso(startedAt - days * DAY_MS)

/** Returns the id of a new customer, which is its subject. */
export async function createCustomer(fields = {}): Promise<string> {
  const customer = { first_name: "Ada", last_name: "Nowak", email: `${randomUUID()}@example.com`, ...fields }
  return (await post("/customers", customer)).customer.id
}

/** Returns the event's key. */
export async function record(subject: string, quantity: number, fields = {}): Promise<string> {
  const event = { meter: "sms", subject, quantity, idempotencyKey: randomUUID(), ...fields }
  return (await post("/usage/events?wait=true", event)).keys[0]
}

export const subscribe = (subject: string, fields = {}) =>
  post("/usage/subscriptions", { subject, plan: "basic", ...fields })

export const standingOf = (subject: string) => get("/usage/subject", { subject })

/** Records usage in the period that `openEnded` and `billedByJob` make. */
export const recordEarlier = (subject: string, quantity: number, fields = {}) =>
  record(subject, quantity, { occurredAt: daysAgo(35), ...fields })

/** Returns the id of a period that has ended, and that the billing job leaves open. */
export async function openEnded(subject: string): Promise<string> {
  return (await post("/usage/periods", { subject, startsAt: daysAgo(40), endsAt: daysAgo(10) })).id
}

export const resultsOf = async (periodId: string) => (await get(`/usage/periods/${periodId}`)).results

export const untilResults = (periodId: string, count: number) =>
  until(
    `the billing job has written result ${count}`,
    async () => (await resultsOf(periodId)).length === count,
  )

/** Subscribes from 40 days ago, and returns the id of the first period once the billing job has closed it. */
export async function billedByJob(subject: string, fields = {}): Promise<string> {
  await subscribe(subject, { anchor: daysAgo(40), ...fields })
  const { id } = (await get("/usage/periods", { subject })).periods.at(-1)
  await untilResults(id, 1)
  return id
}
