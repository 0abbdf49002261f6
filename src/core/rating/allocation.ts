/** Shares out `amount` in proportion to `weights`, in whole units that add up to it. Their sum must be above zero. */
export function allocate(amount: number, weights: bigint[]): number[] {
  const whole = weights.reduce((sum, weight) => sum + weight, 0n)
  let [weighed, given] = [0n, 0n]
  return weights.map((weight) => {
    const share = (BigInt(amount) * (weighed += weight)) / whole - given
    given += share
    return Number(share)
  })
}
