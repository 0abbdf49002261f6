type OwnLimits = { spendLimit: number | null; customerSpendLimit: number | null }

/** The host's limit for a subject comes before its plan's. A customer can only lower whichever of them applies. */
export function spendLimitInForce(terms: { spendLimit?: number }, own: OwnLimits | null): number | null {
  const limits = [own?.spendLimit ?? terms.spendLimit, own?.customerSpendLimit].filter(
    (limit) => limit != null,
  )
  return limits.length > 0 ? Math.min(...limits) : null
}
