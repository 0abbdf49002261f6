import { createWriteStream } from "node:fs"
import { rename, rm, stat } from "node:fs/promises"
import { pipeline } from "node:stream/promises"
import { Option } from "commander"
import type { Command } from "commander"
import { stringify } from "csv-stringify/sync"
import { UsageClient } from "../client"
import type { UsageEvent } from "../client"
import { name, parse } from "../core/input"
import { ALL_TIME, iso } from "../core/time"
import { collect, connectionTo, URL_HELP } from "./connection"
import { escapeFormula } from "./files/formulas"
import { instantReader } from "./files/instants"
import { counted, startProgress, warn } from "./terminal"

type ExportFlags = {
  url?: string
  meter: string[]
  subject?: string
  from?: string
  to?: string
  timeZone?: string
  format?: "csv" | "ndjson"
  output?: string
}

const PAGE_SIZE = 2_000
const COLUMNS = [
  "key",
  "meter",
  "subject",
  "quantity",
  "occurredAt",
  "recordedAt",
  "source",
  "properties",
  "metadata",
] satisfies (keyof UsageEvent)[]

function toCsv(events: UsageEvent[]): string {
  // Quoted for spreadsheets that split at semicolons or tabs.
  return stringify(events, { columns: COLUMNS, quoted_match: /[;\t]/, cast: { string: escapeFormula } })
}

function toNdjson(events: UsageEvent[]): string {
  return events.map((event) => `${JSON.stringify(event)}\n`).join("")
}

async function* pagesOf(flags: ExportFlags): AsyncGenerator<UsageEvent[]> {
  const client = new UsageClient(connectionTo(flags.url))
  const readInstant = instantReader(flags)
  const from = iso(flags.from === undefined ? ALL_TIME.from : readInstant(flags.from))
  const to = iso(flags.to === undefined ? ALL_TIME.to - 1 : readInstant(flags.to))
  for (const meter of new Set(flags.meter.map((given) => parse(name, given, "--meter")))) {
    let cursor: string | null = null
    do {
      const page = await client.listEvents({
        meter,
        subject: flags.subject,
        from,
        to,
        limit: PAGE_SIZE,
        cursor,
      })
      if (!cursor && page.events.length === 0) warn(`No events of the meter "${meter}" were found.`)
      yield page.events
      cursor = page.nextCursor
    } while (cursor)
  }
}

/** The file takes its name only when it is complete, so that half an export is never taken for a whole one. */
async function writeWhole(file: string, text: AsyncIterable<string>): Promise<void> {
  const existing = await stat(file).catch(() => null)
  if (existing && !existing.isFile()) return pipeline(text, createWriteStream(file))
  const partial = `${file}.${process.pid}.partial`
  try {
    await pipeline(text, createWriteStream(partial, { mode: existing?.mode }))
    await rename(partial, file)
  } finally {
    await rm(partial, { force: true })
  }
}

async function runExport(flags: ExportFlags): Promise<void> {
  const format = flags.format ?? (/\.(ndjson|jsonl?)$/i.test(flags.output ?? "") ? "ndjson" : "csv")
  const progress = flags.output || !process.stdout.isTTY ? startProgress(0) : null
  let count = 0
  async function* text(): AsyncGenerator<string> {
    let header = format === "csv" ? stringify([COLUMNS]) : ""
    for await (const events of pagesOf(flags)) {
      yield header + (format === "csv" ? toCsv(events) : toNdjson(events))
      header = ""
      count += events.length
      progress?.update(0, counted(count, "event"))
    }
  }
  try {
    await (flags.output ? writeWhole(flags.output, text()) : pipeline(text(), process.stdout))
  } finally {
    progress?.stop()
  }
  warn(`Exported ${counted(count, "event")}.`)
}

export function addExportCommand(program: Command): void {
  program
    .command("export")
    .description("write events as CSV or NDJSON, with the keys that let them be imported elsewhere")
    .option("--url <url>", URL_HELP)
    .requiredOption("--meter <name>", "a meter to export; may be repeated", collect)
    .option("--subject <id>", "only this subject")
    .option("--from <time>", "only events at or after this time")
    .option("--to <time>", "only events before this time")
    .option("--time-zone <zone>", "the zone of --from and --to, if they have no offset")
    .addOption(
      new Option("--format <format>", "default: by the output's extension, or csv").choices([
        "csv",
        "ndjson",
      ]),
    )
    .option("-o, --output <file>", "default: standard output")
    .action(runExport)
}
