// ISO 4217's minor units. Intl's own follow cash habits and differ between runtimes, which would move the point.
const NOT_TWO_DECIMALS: [number, string][] = [
  [0, "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF"],
  [3, "BHD IQD JOD KWD LYD OMR TND"],
  [4, "CLF UYW"],
]

export function currencyDecimals(currency: string): number {
  return NOT_TWO_DECIMALS.find(([, codes]) => codes.split(" ").includes(currency.toUpperCase()))?.[0] ?? 2
}

/** Whole minor units as exact decimal text in major ones: 1999 in "usd" is "19.99". */
export function majorUnits(amount: number | bigint, currency: string): string {
  const decimals = currencyDecimals(currency)
  const digits = String(BigInt(amount < 0 ? -amount : amount)).padStart(decimals + 1, "0")
  const point = digits.length - decimals
  return `${amount < 0 ? "-" : ""}${digits.slice(0, point)}${decimals ? "." : ""}${digits.slice(point)}`
}

export function formatMoney(amount: number | bigint, currency: string, locale = "en-US"): string {
  const decimals = currencyDecimals(currency)
  const format = new Intl.NumberFormat(locale, {
    style: "currency",
    currency,
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  })
  // Intl reads decimal text exactly, although older typings admit only numbers.
  return format.format(majorUnits(amount, currency) as unknown as number)
}
