import { SingleBar } from "cli-progress"

/** The command ran, and found fault with the file. */
export const EXIT_FOUND_FAULT = 1
export const EXIT_COULD_NOT_RUN = 2

/** Text from a file or a server must not move the cursor, add a line or reverse what stands beside it. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  )
}

export function say(line = ""): void {
  process.stdout.write(`${printable(line)}\n`)
}

export function warn(line: string): void {
  // Clears a progress bar, which then draws itself again below.
  process.stderr.write(`${process.stderr.isTTY ? "\r\x1b[K" : ""}${printable(line)}\n`)
}

export function grouped(number: number): string {
  return number.toLocaleString("en-US")
}

export function counted(number: number, noun: string): string {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`
}

export type Progress = { update(done: number, status: string): void; stop(): void }

/** Draws on standard error, if that is a terminal. With a total of 0 it shows the status alone. */
export function startProgress(total: number): Progress {
  const bar = new SingleBar({
    format: total > 0 ? "{bar} {percentage}%  {status}  {eta_formatted} left" : "{status}",
    barsize: 24,
    clearOnComplete: true,
    // Leaves the terminal's own settings alone, so that Ctrl-C has nothing to restore.
    linewrap: true,
  })
  bar.start(total, 0, { status: "" })
  return { update: (done, status) => bar.update(done, { status }), stop: () => bar.stop() }
}
