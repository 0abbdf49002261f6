import { afterAll, beforeAll, beforeEach, expect, it } from "vitest"
import { query } from "../harness/postgres"
import { meterTable } from "../../src/modules/usage/ingest/meter-table"
import { type App, createTestApp, type Host } from "../support/host"
import { usageUrl } from "../support/routes"

const [TEN, ELEVEN, NOON] = ["10", "11", "12"].map((hour) => `2026-03-10T${hour}:00:00.000Z`)

let app: App
let hosts: Host[]
const sql = (text: string, values?: unknown[]) => query(app.databaseUrl, text, values)

beforeAll(async () => {
  app = await createTestApp({ sources: [`${__dirname}/fixtures/quota-burst`] })
  await sql(`create sequence clock; create table calls (who text);
    create or replace function usage_now() returns bigint language sql as 'select last_value from clock';
    ${meterTable({ table: "calls", meter: "calls", subject: "who" }).up}`)
  const options = { billing: { quotas: [{ meter: "calls", limit: 1000, per: "hour" }] } }
  // No job runs in this mode.
  hosts = await Promise.all([0, 1, 2].map(() => app.start({ options, workerMode: "server" })))
})
afterAll(() => app?.close())
beforeEach(() => sql("select setval('clock', $1)", [Date.parse(ELEVEN) - 1]))

async function post(host: number, path: string, body: object) {
  const answer = await hosts[host % 3].request("POST", `/admin/usage${path}`, body)
  expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300)
  return answer.body
}

/** 20,000 calls from the three processes at once. */
async function burst(subject: string, clockAtHalf?: number) {
  const answers = await Promise.all(
    [{ calls: 6668, clockAtHalf }, { calls: 6666 }, { calls: 6666 }].map((share, index) =>
      hosts[index].request<string[]>("POST", "/test/burst", { subject, ...share }),
    ),
  )
  const counts: Record<string, number> = {}
  for (const outcome of answers.flatMap(({ body }) => body)) counts[outcome] = (counts[outcome] ?? 0) + 1
  return counts
}

const read = async (path: string, subject: string, window = {}) =>
  (await hosts[0].request("GET", usageUrl(path, { meter: "calls", subject, ...window }))).body
const total = async (subject: string, from: string, to: string) =>
  (await read("/aggregate", subject, { from, to })).total

it("allows exactly 1,000 of 20,000 calls for a subject never seen before", async () => {
  expect(await burst("cus_new")).toEqual({ [`${ELEVEN} allowed`]: 1000, [`${ELEVEN} limit_reached`]: 19_000 })
  expect(await total("cus_new", TEN, NOON)).toBe(1000)
})

it("allows exactly 1,000 on each side of a window's end", async () => {
  const counts = await burst("cus_edge", Date.parse(ELEVEN))

  expect(counts).toMatchObject({ [`${ELEVEN} allowed`]: 1000, [`${NOON} allowed`]: 1000 })
  expect(counts[`${ELEVEN} limit_reached`] + counts[`${NOON} limit_reached`]).toBe(18_000)
  expect([await total("cus_edge", TEN, ELEVEN), await total("cus_edge", ELEVEN, NOON)]).toEqual([1000, 1000])
})

it("keeps the counter equal to the log with every other kind of usage mixed in", async () => {
  const subject = "cus_mixed"
  const event = (quantity: number) => ({ meter: "calls", subject, quantity, occurredAt: TEN })
  const held = await Promise.all(
    Array.from({ length: 20 }, (_, round) =>
      post(round, "/reserve", { meter: "calls", subject, quantity: 10 }),
    ),
  )
  const others = held.map(async ({ reservationId }, round) => {
    const { keys } = await post(round, "/events?wait=true", { ...event(5), idempotencyKey: `waits_${round}` })
    await sql("insert into calls values ($1), ($1)", [subject])
    await post(round + 1, "/events", { ...event(1), idempotencyKey: `queued_${round}` })
    await post(round + 1, "/corrections", { key: keys[0], quantity: 3 })
    await post(round + 2, "/settle", { reservationId, events: [{ ...event(4), source: `job_${round}` }] })
  })
  const [counts] = await Promise.all([burst(subject), ...others])
  await Promise.all([0, 1, 2].map((host) => post(host, "/flush", {})))

  const used = counts[`${ELEVEN} allowed`] + 20 * (5 + 2 + 1 + 4)
  expect((await read("/quota", subject)).quotas).toMatchObject([{ used, corrected: 60, reserved: 0 }])
  expect(await total(subject, TEN, ELEVEN)).toBe(used - 60)
  expect(counts[`${ELEVEN} allowed`] + counts[`${ELEVEN} limit_reached`]).toBe(20_000)
})
