import { isUnavailable, messageOf } from "../../../core/errors"

const QUIET_MS = 10_000

/** Keeps the last error for the status, and logs a kind of error once in ten seconds, not once a call. */
export class ErrorLog {
  last: { at: number; message: string } | null = null
  private readonly loggedAt = new Map<string, number>()

  constructor(private readonly warn: (message: string) => void) {}

  note(activity: string, error: unknown): void {
    this.last = { at: Date.now(), message: this.log(`${activity} failed`, error) }
  }

  /** The caller has the error too, but may not be listening. */
  noteRefusal(error: unknown): void {
    this.log(isUnavailable(error) ? "Events were refused" : "Invalid events were refused", error)
  }

  private log(what: string, error: unknown): string {
    const message = `${what}: ${messageOf(error).split("\n")[0]}`
    if (performance.now() - (this.loggedAt.get(what) ?? -Infinity) >= QUIET_MS) {
      this.loggedAt.set(what, performance.now())
      this.warn(message)
    }
    return message
  }
}
