import assert from "node:assert/strict"
import { findOnPath, run, startChild } from "../harness/child"
import { freePort, LOOPBACK } from "../harness/free-port"
import { until } from "../support/until"
import { scratchDir } from "./folder"

export interface Redis extends AsyncDisposable {
  /** The part of a Medusa config that moves the event bus and the workflow engine to this server. */
  config: object
  checkUsed(): Promise<void>
}

export async function startRedis(): Promise<Redis> {
  assert(findOnPath("redis-server"), "Redis is not installed. Run `sudo apt-get install redis-server`.")
  const port = String(await freePort())
  const server = startChild("redis-server", ["--bind", LOOPBACK, "--port", port], { cwd: scratchDir() })
  await until("Redis listens", () => server.logs().includes("Ready to accept connections"))

  const redisUrl = `redis://${LOOPBACK}:${port}`
  const modules = [
    { resolve: "@medusajs/medusa/event-bus-redis", options: { redisUrl } },
    { resolve: "@medusajs/medusa/workflow-engine-redis", options: { redis: { redisUrl } } },
  ]
  return {
    config: { modules },
    async checkUsed() {
      const keys = await run("redis-cli", ["-u", redisUrl, "--scan"])
      assert.match(keys, /events-queue:id/)
      assert.match(keys, /usage-flush/)
    },
    async [Symbol.asyncDispose]() {
      await server.stop()
    },
  }
}
