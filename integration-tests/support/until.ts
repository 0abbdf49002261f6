import { setTimeout as sleep } from "node:timers/promises"

/** Polls, also outside Vitest, and names what it waited for if that never comes. */
export async function until(what: string, holds: () => unknown, limitMs = 30_000): Promise<void> {
  const deadline = performance.now() + limitMs
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`Waited ${limitMs} ms in vain until ${what}`)
    await sleep(10)
  }
}
