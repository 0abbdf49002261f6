import type { Command } from "commander"
import { verifyEvidence } from "../core/evidence/verify"
import { linesOf, openText } from "./files/text"
import { statementOf } from "./statement"
import { EXIT_FOUND_FAULT, say } from "./terminal"

// A result holds a hash for every hour of every line.
const MAX_LINE_LENGTH = 64 * 1024 * 1024

async function* eachLine(file: string): AsyncGenerator<string> {
  // A download cut inside a character should be reported as truncated, not as another encoding.
  const { text } = await openText(file, { fatal: false })
  for await (const lines of linesOf(text, MAX_LINE_LENGTH)) yield* lines
}

export function addVerifyCommand(program: Command): void {
  program
    .command("verify")
    .description("compute every digest and amount of an evidence file again, offline")
    .argument("<file>", 'an evidence file, or "-" for standard input')
    .option("--json", "print the report as JSON")
    .action(async (file: string, { json }: { json?: true }) => {
      const report = await verifyEvidence(eachLine(file))
      if (!report.ok) process.exitCode = EXIT_FOUND_FAULT
      if (json) return say(JSON.stringify(report))
      if (report.ok) return statementOf(report).forEach((line) => say(line))
      say("FAILED: this file does not prove its amounts.")
      say()
      for (const problem of report.problems) say(`  - ${problem}`)
    })
}
