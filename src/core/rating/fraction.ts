/** An exact amount or quantity. The denominator is positive. */
export type Fraction = { numerator: bigint; denominator: bigint }

export function fraction(numerator: number | bigint, denominator: number | bigint = 1n): Fraction {
  return { numerator: BigInt(numerator), denominator: BigInt(denominator) }
}

export const ZERO = fraction(0)

function greatestDivisor(left: bigint, right: bigint): bigint {
  return right === 0n ? left : greatestDivisor(right, left % right)
}

export function plus(left: Fraction, right: Fraction): Fraction {
  const shared = greatestDivisor(left.denominator, right.denominator)
  const [leftScale, rightScale] = [right.denominator / shared, left.denominator / shared]
  return fraction(left.numerator * leftScale + right.numerator * rightScale, left.denominator * leftScale)
}

export function minus(left: Fraction, right: Fraction): Fraction {
  return plus(left, fraction(-right.numerator, right.denominator))
}

export function times(left: Fraction, right: Fraction): Fraction {
  return fraction(left.numerator * right.numerator, left.denominator * right.denominator)
}

export function isLess(left: Fraction, right: Fraction): boolean {
  return left.numerator * right.denominator < right.numerator * left.denominator
}

/** Toward zero. */
export function truncated({ numerator, denominator }: Fraction): bigint {
  return numerator / denominator
}
