// This file imports nothing, so that the dashboard can use it in a browser.

/**
 * A stored quantity in the unit that people read: 2250 on a meter with three decimals is "2.25". It is exact for
 * totals beyond 2^53 too, which come as a bigint or as decimal text.
 */
export function formatQuantity(quantity: number | bigint | string, decimals = 0, locale = "en-US"): string {
  const format = new Intl.NumberFormat(locale, { maximumFractionDigits: decimals })
  // Intl reads decimal text exactly, although older typings admit only numbers.
  return format.format(`${quantity}e-${decimals}` as unknown as number)
}
