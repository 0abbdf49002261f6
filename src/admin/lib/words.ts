import { useMemo } from "react"
import { useTranslation } from "react-i18next"
import { currencyDecimals, formatMoney } from "../../core/money"
import { formatQuantity } from "../../core/quantities"
import { DAY_MS, isMonth } from "./time"
import type { Span } from "./time"

export type Words = {
  t(key: string, values?: Record<string, string | number>): string
  /** With `decimals`, a stored quantity in the unit that people read. */
  number(value: number | string, decimals?: number): string
  compact(value: number): string
  money(amount: number, currency: string): string
  /** `dividend / divisor` minor units, with the decimals that a whole amount would lose. */
  fraction(dividend: bigint, divisor: bigint, currency: string): string
  day(instant: string): string
  hour(instant: string): string
  /** To the minute, and without the year. */
  moment(instant: string): string
  instant(instant: string): string
  span(span: Span): string
}

/** Instants are shown in UTC, where the log cuts its hours and days. */
function wordsOf(t: Words["t"]): Words {
  // Not the dashboard's own language code, which Intl does not always accept.
  const locale = t("locale")
  const dates = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat =>
    new Intl.DateTimeFormat(locale, { timeZone: "UTC", hourCycle: "h23", ...options })
  const compact = new Intl.NumberFormat(locale, { notation: "compact", maximumSignificantDigits: 3 })
  const day = dates({ month: "short", day: "numeric" })
  const hour = dates({ timeStyle: "short" })
  const second = dates({ dateStyle: "medium", timeStyle: "medium" })
  return {
    t,
    number: (value, decimals) => formatQuantity(value, decimals, locale),
    compact: (value) => compact.format(value),
    money: (amount, currency) => formatMoney(amount, currency, locale),
    fraction(dividend, divisor, currency) {
      const further = 6
      const scaled = dividend * 10n ** BigInt(further)
      const decimals = currencyDecimals(currency) + further
      const format = new Intl.NumberFormat(locale, {
        style: "currency",
        currency,
        maximumFractionDigits: decimals,
      })
      const text = format.format(`${scaled / divisor}e-${decimals}` as `${number}`)
      return scaled % divisor === 0n ? text : `≈ ${text}`
    },
    day: (instant) => day.format(new Date(instant)),
    hour: (instant) => hour.format(new Date(instant)),
    moment: (instant) => `${day.format(new Date(instant))}, ${hour.format(new Date(instant))} UTC`,
    instant: (instant) => `${second.format(new Date(instant))} UTC`,
    span(span) {
      const [from, to] = [Date.parse(span.from), Date.parse(span.to)]
      if (isMonth(span)) return dates({ month: "long", year: "numeric" }).format(from)
      if (from % DAY_MS === 0 && to % DAY_MS === 0)
        return dates({ dateStyle: "medium" }).formatRange(from, to - 1)
      return `${dates({ dateStyle: "medium", timeStyle: "short" }).formatRange(from, to)} UTC`
    },
  }
}

export function useWords(): Words {
  const { t } = useTranslation("usage")
  return useMemo(() => wordsOf(t as Words["t"]), [t])
}

/** A property's value. Text is shown bare, and anything else as JSON. */
export const valueText = (value: unknown): string =>
  typeof value === "string" ? value : JSON.stringify(value)
