// Exports one period's evidence and prints what that cost, in a process that holds no garbage from other work.
import { createWriteStream } from "node:fs"
import { pipeline } from "node:stream/promises"
import { milliseconds, startCompiled } from "./tools"

async function main(url: string, periodId: string, file: string): Promise<void> {
  const { usage, stop } = await startCompiled(url, {})
  const before = process.memoryUsage.rss()
  let peak = before
  const watch = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 20)
  const ms = await milliseconds(async () =>
    pipeline(await usage.exportEvidence(periodId), createWriteStream(file)),
  )
  clearInterval(watch)
  await stop()
  console.log(JSON.stringify({ ms, megabytes: (peak - before) / 1e6 }))
}

void main(process.argv[2], process.argv[3], process.argv[4])
