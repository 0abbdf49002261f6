import { UsageError } from "../../core/errors"

/** How long a request waits to learn who is calling. */
export const AUTH_DEADLINE_MS = 3_000

export function databaseUnavailable(): UsageError {
  return new UsageError("unavailable", "The database does not answer. Try again shortly.")
}

export function withinDeadline<Result>(work: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(databaseUnavailable()), AUTH_DEADLINE_MS)
  })
  return Promise.race([work, expiry]).finally(() => clearTimeout(timer))
}
