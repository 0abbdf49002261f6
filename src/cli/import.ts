import { Option } from "commander"
import type { Command } from "commander"
import { deliver } from "../client/deliver"
import { Transport } from "../client/transport"
import { collect, connectionTo, URL_HELP } from "./connection"
import { DATE_FORMATS } from "./files/dates"
import type { RowFlags } from "./files/row-events"
import { openText } from "./files/text"
import { TOTALS_CHOICES } from "./files/totals"
import { ImportCounts, importRows } from "./import-rows"
import type { Send } from "./import-rows"
import { counted, EXIT_FOUND_FAULT, grouped, say, startProgress, warn } from "./terminal"

type Flags = RowFlags & { url?: string; encoding?: string; dryRun?: true }

const MAX_REFUSALS_ON_A_TERMINAL = 20

function summaryOf({ rows, written, duplicates, refused }: ImportCounts, dryRun = false): string {
  const events = dryRun
    ? `${counted(written, "event")} to send`
    : `${counted(written, "event")} written, ${counted(duplicates, "duplicate")}`
  return `${counted(rows, "row")} read: ${events}, ${counted(refused, "row")} refused.`
}

function remarksOn({ idle, totals, doubtfulDuplicates }: ImportCounts): string[] {
  const remarks: string[] = []
  if (idle > 0) remarks.push(`Nothing to count in ${counted(idle, "row")} with no quantity.`)
  if (totals > 0) remarks.push(`Left out ${counted(totals, "row")} of totals.`)
  if (doubtfulDuplicates > 0) {
    remarks.push(
      `${counted(doubtfulDuplicates, "duplicate")} had no id, and matched stored events in the imported columns alone.`,
      "That is right if these rows were imported before. If they differ in a column that was left out, they were not counted.",
      "Name the columns that tell rows apart with --id COLUMN --id COLUMN, but only for rows that are not in yet: with a new id, a row counts again.",
    )
  }
  return remarks
}

function senderFor({ url, dryRun }: Flags): Send {
  if (dryRun) return async (events) => events.map(() => "written")
  const transport = new Transport(connectionTo(url))
  return (events) => deliver(transport, events)
}

async function runImport(file: string, flags: Flags): Promise<void> {
  const send = senderFor(flags)
  const source = await openText(file, flags)
  const counts = new ImportCounts()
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
  for (const remark of remarksOn(counts)) say(remark)
  if (counts.refused > 0) process.exitCode = EXIT_FOUND_FAULT
}

export function addImportCommand(program: Command): void {
  program
    .command("import")
    .description("send the rows of a CSV or NDJSON file to a server; running it again adds nothing")
    .argument("<file>", 'the file, which may end in .gz, or "-" for standard input')
    .option("--url <url>", URL_HELP)
    .option("--dry-run", "check every row and send nothing; needs no server")
    .option("--no-header", "the first row of the CSV is data, and the columns are named 1, 2, 3…")
    .option("--scale <number>", "multiply each quantity exactly: with 1000, 2.25 becomes 2250")
    .optionsGroup("Columns (each may be repeated):")
    .option(
      "--map <field=column>",
      "read a field from another column, or from a path such as data.tokens",
      collect,
    )
    .option("--meter-column <meter=column>", "a column that holds the quantity of one meter", collect)
    .option(
      "--property <name[:type][=column]>",
      "a column to keep as a property: text, number or boolean",
      collect,
    )
    .option("--id <column>", "a column that identifies a row, alone or with others", collect)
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
    .addOption(
      new Option("--totals <choice>", "what to do with a row that may be a total").choices(TOTALS_CHOICES),
    )
    .option("--encoding <name>", "such as windows-1252 or utf-16le (default: utf-8)")
    .action(runImport)
}
