import type { FrozenTerms } from "../../core/rating/terms"
import { useMeters } from "./api"
import { useWords } from "./words"

/** Writes a quantity with the decimals that its meter has now. */
export function useQuantity(): (meter: string, quantity: number | string) => string {
  const { number } = useWords()
  const meterNamed = useMeters()
  return (meter, quantity) => number(quantity, meterNamed(meter).decimals)
}

/** A bill keeps the decimals that its period opened with. */
export function billedDecimals(terms: FrozenTerms | null, meter: string): number {
  return Object.entries(terms?.decimals ?? {}).find(([name]) => name === meter)?.[1] ?? 0
}
