import type { Command } from "commander"
import { Transport } from "../client/transport"
import type { MoveProgress } from "../contracts/moves"
import { connectionTo, URL_HELP } from "./connection"
import { counted, say, startProgress } from "./terminal"

// A step lasts as long as the digests of its largest subject take, and is safe to repeat.
const RETRY_FOR_MS = 10 * 60_000
const PROGRESS_STEPS = 1_000

async function runMove(meter: string, { to, url }: { to: string; url?: string }): Promise<void> {
  const connection = connectionTo(url)
  const body = JSON.stringify({ meter, to })
  let transport = new Transport(connection)
  const bar = startProgress(PROGRESS_STEPS)
  let progress: MoveProgress
  try {
    do {
      progress = await transport.json<MoveProgress>("/move", body)
      const { subjectsChecked, subjects, eventsCopied } = progress
      bar.update((PROGRESS_STEPS * subjectsChecked) / (subjects || 1), counted(eventsCopied, "event"))
      transport = new Transport({ ...connection, retryForMs: RETRY_FOR_MS })
    } while (!progress.done)
  } finally {
    bar.stop()
  }
  if (progress.eventsCopied > 0)
    say(`Copied ${counted(progress.eventsCopied, "event")}. The digests are equal.`)
  say(`The meter "${progress.meter}" lives in "${progress.to}". Its options can now name that sink.`)
}

export function addMoveCommand(program: Command): void {
  program
    .command("move")
    .description("move a meter's events to another sink while it records; run it again to resume")
    .argument("<meter>")
    .requiredOption("--to <sink>", 'the id of a provider, or "postgres"')
    .option("--url <url>", URL_HELP)
    .action(runMove)
}
