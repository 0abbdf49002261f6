// A process for a container of its own: it records until it is killed, and prints what was acknowledged.
import { setTimeout as sleep } from "node:timers/promises"
import { startModule } from "../harness/module"

async function main([databaseUrl, journalDir, subject, mode]: string[]): Promise<void> {
  const { usage } = await startModule(databaseUrl, {
    journalDir,
    flushMode: mode === "default" ? undefined : "buffered",
    flushIntervalMs: 3_600_000,
    batchSize: 10_000,
  })
  for (let count = 1; ; count++) {
    const { statuses } = await usage.record({ meter: "calls", subject, quantity: 1 })
    const { lastError } = await usage.getStatus()
    console.log(JSON.stringify({ pid: process.pid, count, status: statuses[0], error: lastError?.message }))
    await sleep(5)
  }
}

void main(process.argv.slice(2))
