import { Option } from "commander"
import type { Command } from "commander"
import { deliver } from "../client/deliver"
import { Transport } from "../client/transport"
import { collect, connectionTo, URL_HELP } from "./connection"
import { DATE_FORMATS } from "./files/dates"
import { openText } from "./files/text"
import { importRows } from "./import-rows"
import type { ImportCounts, ImportFlags, Send } from "./import-rows"
import { counted, EXIT_FOUND_FAULT, grouped, say, startProgress, warn } from "./terminal"

type Flags = ImportFlags & { url?: string; encoding?: string; dryRun?: true }

const MAX_REFUSALS_ON_A_TERMINAL = 20

function summaryOf({ rows, written, duplicates, refused }: ImportCounts, dryRun = false): string {
  const events = dryRun
    ? `${counted(written, "event")} to send`
    : `${counted(written, "event")} written, ${counted(duplicates, "duplicate")}`
  return `${counted(rows, "row")} read: ${events}, ${counted(refused, "row")} refused.`
}

function senderFor({ url, dryRun }: Flags): Send {
  if (dryRun) return async (events) => events.map(() => "written")
  const transport = new Transport(connectionTo(url))
  return (events) => deliver(transport, events)
}

async function runImport(file: string, flags: Flags): Promise<void> {
  const send = senderFor(flags)
  const source = await openText(file, flags)
  const counts: ImportCounts = { rows: 0, written: 0, duplicates: 0, refused: 0 }
  const shown = process.stderr.isTTY ? MAX_REFUSALS_ON_A_TERMINAL : Infinity
  const progress = startProgress(source.size)
  let example = flags.dryRun
  try {
    await importRows(source.text, flags, counts, {
      note: warn,
      refuse: (message) => counts.refused <= shown && warn(message),
      send(events) {
        if (example) warn(`The first event: ${events[0]}`)
        example = undefined
        progress.update(source.bytesRead(), counted(counts.rows, "row"))
        return send(events)
      },
    })
  } catch (error) {
    if (counts.rows === 0 || flags.dryRun) throw error
    warn(`Stopped. ${summaryOf(counts)} Running it again adds only what is missing.`)
    throw error
  } finally {
    progress.stop()
  }
  if (counts.refused > shown)
    warn(`… and ${grouped(counts.refused - shown)} more. Add 2> refused.txt to list all.`)
  say(summaryOf(counts, flags.dryRun) + (flags.dryRun ? " Nothing was sent." : ""))
  if (counts.refused > 0) process.exitCode = EXIT_FOUND_FAULT
}

export function addImportCommand(program: Command): void {
  program
    .command("import")
    .description("send the rows of a CSV or NDJSON file to a server; running it again adds nothing")
    .argument("<file>", 'the file, which may end in .gz, or "-" for standard input')
    .option("--url <url>", URL_HELP)
    .option("--dry-run", "check every row and send nothing; needs no server")
    .optionsGroup("Columns (each may be repeated):")
    .option("--map <field=column>", "read a field from a column with another name", collect)
    .option("--meter-column <meter=column>", "a column that holds the quantity of one meter", collect)
    .option("--property <name[=column]>", "a column to keep as a property", collect)
    .option("--ignore <column>", "a column to leave out although it is named like a field", collect)
    .optionsGroup("The same value for every row:")
    .option("--meter <name>")
    .option("--subject <id>")
    .option("--quantity <number>")
    .option("--occurred-at <time>")
    .option("--source <name>")
    .optionsGroup("Where the file is ambiguous:")
    .option("--time-zone <zone>", "the zone of times without an offset, such as UTC or Europe/Warsaw")
    .addOption(
      new Option("--date-format <format>", "how to read dates made of numbers").choices(DATE_FORMATS),
    )
    .addOption(new Option("--decimal-mark <mark>", "what 1.000 and 1,000 mean").choices([".", ","]))
    .option("--encoding <name>", "such as windows-1252 or utf-16le (default: utf-8)")
    .action(runImport)
}
