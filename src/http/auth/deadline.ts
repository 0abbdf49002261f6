import { UsageError } from "../../core/errors"

/** How long a request waits to learn who is calling. */
export const AUTH_DEADLINE_MS = 3_000

export function databaseUnavailable(): UsageError {
  return new UsageError("unavailable", "The database does not answer. Try again shortly.")
}

export function withinDeadline<Result>(work: Promise<Result>): Promise<Result> {
  const expiry = Promise.withResolvers<never>()
  const timer = setTimeout(() => expiry.reject(databaseUnavailable()), AUTH_DEADLINE_MS)
  return Promise.race([work, expiry.promise]).finally(() => clearTimeout(timer))
}
