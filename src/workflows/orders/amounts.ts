import type { BigNumberInput } from "@medusajs/framework/types"
import { MathBN } from "@medusajs/framework/utils"
import { currencyDecimals } from "../../core/money"

/** Medusa's totals are in major units and are not rounded: 11.9119 is 1191 cents. */
export function minorUnits(amount: BigNumberInput, currency: string): number {
  return MathBN.mult(amount, 10 ** currencyDecimals(currency))
    .integerValue()
    .toNumber()
}
