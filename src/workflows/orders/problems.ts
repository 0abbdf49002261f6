import { ORDER_CAUSES } from "../../contracts/orders"
import type { OrderCause, OrderProblem } from "../../contracts/orders"

/** The workflow engine passes on only a copy of an error's fields, so the cause travels as `code`. */
export class OrderError extends Error {
  constructor(
    readonly code: OrderCause,
    reason: string,
  ) {
    super(reason)
  }
}

export function textOf(error: unknown): string {
  return String((error as Error | null)?.message ?? error)
}

export function problemOf(error: unknown): OrderProblem {
  const cause = ORDER_CAUSES.find((known) => known === (error as OrderError | null)?.code)
  return cause
    ? { cause, reason: textOf(error) }
    : { cause: "error", reason: `This failed, and will be tried again: ${textOf(error)}` }
}
