/** A payment, or with a negative amount a refund, in minor units. */
export type Movement = { id: string; amount: number }

/**
 * What each refund takes back of a credit: the fraction of the payments that has been refunded so far, less what
 * earlier refunds took. So several partial refunds add up to the whole credit, and a later one changes no earlier one.
 */
export function voidsFor(credit: number, movements: Movement[]): Movement[] {
  const voids: Movement[] = []
  let [paid, refunded, voided] = [0n, 0n, 0]
  for (const { id, amount } of movements) {
    if (amount > 0) paid += BigInt(amount)
    else refunded -= BigInt(amount)
    const due = refunded >= paid ? credit : Number((BigInt(credit) * refunded) / paid)
    if (amount >= 0 || due <= voided) continue
    voids.push({ id, amount: due - voided })
    voided = due
  }
  return voids
}
