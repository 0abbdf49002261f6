#!/usr/bin/env node
import { setFlagsFromString } from "node:v8"
import { Command, CommanderError } from "commander"
import { messageOf } from "../core/errors"
import { addExportCommand } from "./export"
import { addImportCommand } from "./import"
import { addMoveCommand } from "./move"
import { addRevenueCommand } from "./revenue"
import { EXIT_COULD_NOT_RUN, warn } from "./terminal"
import { addVerifyCommand } from "./verify"

// These commands keep little and discard much. Left alone, V8 lets the garbage grow to four times what is kept.
setFlagsFromString("--heap-growing-percent=20")
// Optimizing the WebAssembly parser behind `fetch` takes 15 MB, and gains nothing on a few large answers.
setFlagsFromString("--liftoff-only")

const program = new Command("medusa-usage")
  .description("Import and export usage events, and check the evidence behind a bill.")
  .exitOverride()

addImportCommand(program)
addExportCommand(program)
addVerifyCommand(program)
addMoveCommand(program)
addRevenueCommand(program)

// A reader such as `head` may leave early. That must not stop an import, or change a verdict.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") process.exitCode = EXIT_COULD_NOT_RUN
  })
}

program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof CommanderError)) warn(`error: ${messageOf(error)}`)
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT_COULD_NOT_RUN
})
