import { UsageError } from "./errors"

const MAX_EXACT = BigInt(Number.MAX_SAFE_INTEGER)

export function exactNumber(value: bigint, what: string): number {
  if (value > MAX_EXACT || value < -MAX_EXACT) {
    throw new UsageError(
      "not_allowed",
      `${what} is ${value}, beyond 2^53, and would be rounded as a JavaScript number. Use a shorter window or a larger unit.`,
    )
  }
  return Number(value)
}

export function sum(values: (number | bigint)[]): bigint {
  return values.reduce<bigint>((total, value) => total + BigInt(value), 0n)
}
