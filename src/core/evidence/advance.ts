import { advanceResult, periodOf } from "../rating/result"
import type { PeriodResult } from "../rating/result"
import { resultDifferences } from "./differences"
import type { EvidenceResult } from "./format"

/** Whether the close takes as paid just what was billed in advance. */
export function takesAsPaid(closing: PeriodResult, advance: PeriodResult): boolean {
  const [paid, billed] = [closing.inputs?.advance, advance.inputs?.share]
  return (
    paid?.endsAt === advance.to &&
    paid.ms === billed?.ms &&
    paid.cycleMs === billed.cycleMs &&
    closing.terms.baseAmount === advance.terms.baseAmount &&
    closing.currency === advance.currency
  )
}

/** A base billed in advance follows from its own terms and share. */
export function advanceDifferences(stated: EvidenceResult, closing: PeriodResult | undefined): string[] {
  const { inputs, closedAt } = stated.result
  if (!inputs) return ["A result of version 1 cannot bill a base in advance."]
  const result = advanceResult(periodOf(stated.result), inputs.share, closedAt)
  const found = resultDifferences(stated, { type: "result", result, hours: [] })
  if (closing && !takesAsPaid(closing, result))
    found.push("Result 0 does not take the base in advance as it was billed.")
  return found
}
