import { setImmediate } from "node:timers/promises"
import { afterEach, describe, expect, it, vi } from "vitest"
import { AUTH_DEADLINE_MS } from "./deadline"
import { SecretKeys } from "./secret-keys"

/** Each query reads when it starts, and answers only when the test lets it. */
function slowStore() {
  const valid = new Set(["apk_1"])
  const running: (() => void)[] = []
  const queries: string[] = []
  let mostAtOnce = 0
  const answerLater = <Answer>(name: string, answer: Answer) =>
    new Promise<Answer>((resolve) => {
      queries.push(name)
      mostAtOnce = Math.max(
        mostAtOnce,
        running.push(() => resolve(answer)),
      )
    })
  const keys = new SecretKeys({
    verify: (token) =>
      answerLater("verify", token === "sk_good" ? { id: "apk_1", createdBy: "user_1" } : null),
    stillValid: (ids) => answerLater("check", new Set(ids.filter((id) => valid.has(id)))),
  })
  async function answerUntil<Result>(result: Promise<Result>) {
    let settled = false
    void result.finally(() => (settled = true))
    for (; !settled; await setImmediate()) running.shift()?.()
    return result
  }
  async function queryStarts() {
    while (running.length === 0) await setImmediate()
  }
  return { keys, valid, queries, answerUntil, queryStarts, mostAtOnce: () => mostAtOnce }
}

describe("SecretKeys", () => {
  afterEach(() => vi.useRealTimers())

  it("verifies a key once for concurrent first requests, and shares one check among later ones", async () => {
    const { keys, queries, answerUntil } = slowStore()
    const crowd = () => answerUntil(Promise.all(Array.from({ length: 50 }, () => keys.find("sk_good"))))

    expect((await crowd()).every((key) => key?.id === "apk_1")).toBe(true)
    expect(queries.splice(0).filter((query) => query === "verify")).toHaveLength(1)
    await crowd()
    expect(queries).toEqual(["check"])
  })

  it("never answers a request from a check that started before it", async () => {
    const { keys, valid, answerUntil, queryStarts } = slowStore()
    await answerUntil(keys.find("sk_good"))

    const before = keys.find("sk_good")
    await queryStarts()
    valid.clear()
    const after = keys.find("sk_good")

    expect(await answerUntil(Promise.all([before, after]))).toEqual([
      { id: "apk_1", createdBy: "user_1" },
      null,
    ])
  })

  it("runs one query at a time, and serves a known key ahead of a crowd of wrong ones", async () => {
    const { keys, queries, answerUntil, mostAtOnce } = slowStore()
    await answerUntil(keys.find("sk_good"))
    queries.length = 0

    const wrong = Promise.all(Array.from({ length: 50 }, (_, index) => keys.find(`sk_wrong${index}`)))
    await answerUntil(keys.check())
    await answerUntil(keys.find("sk_good"))

    expect(queries.length).toBeLessThan(10)
    expect(new Set(await answerUntil(wrong))).toEqual(new Set([null]))
    expect(mostAtOnce()).toBe(1)
  })

  it("gives up on a silent database, and does not remember that as a wrong key", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] })
    const { keys, answerUntil, queryStarts } = slowStore()

    const refused = expect(keys.find("sk_good")).rejects.toMatchObject({ type: "unavailable" })
    await queryStarts()
    vi.advanceTimersByTime(AUTH_DEADLINE_MS)
    await refused

    expect(await answerUntil(keys.find("sk_good"))).toMatchObject({ id: "apk_1" })
  })

  it("does not make a new key wait for requests that have given up", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] })
    const { keys, queries, answerUntil, queryStarts } = slowStore()
    const crowd = Promise.allSettled(Array.from({ length: 50 }, (_, index) => keys.find(`sk_wrong${index}`)))
    await answerUntil(keys.check())
    await queryStarts()
    vi.advanceTimersByTime(AUTH_DEADLINE_MS)
    await crowd

    await answerUntil(keys.find("sk_good"))

    expect(queries.length).toBeLessThan(10)
  })
})
