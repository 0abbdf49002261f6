/** The first three are Medusa's own error types, so its error handler answers them with 400 and 404. */
export type UsageErrorType = "invalid_data" | "not_allowed" | "not_found" | "too_large" | "unavailable"

export class UsageError extends Error {
  override readonly name = "UsageError"

  constructor(
    readonly type: UsageErrorType,
    message: string,
  ) {
    super(message)
  }
}

export function isUnavailable(error: unknown): boolean {
  return error instanceof UsageError && error.type === "unavailable"
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
