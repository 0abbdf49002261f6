import { Info } from "luxon"
import type { Zone } from "luxon"
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/time"

export const DATE_FORMATS = ["dmy", "mdy", "ymd", "unix", "unix-ms", "excel"] as const
export type InstantFlags = { timeZone?: string; dateFormat?: (typeof DATE_FORMATS)[number] }

const MAX_LENGTH = 100
const EXCEL_DAYS_TO_1970 = 25_569
const MONTHS = Info.months("long", { locale: "en-US" }).map((month) => month.toLowerCase())

const ISO_DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d):(\d\d):(\d\d)(?:\.(\d+))?()(Z|[+-]\d\d(?::?\d\d)?)?$/
const COMPACT_DATE_AND_TIME = /^(\d{8})T(\d\d)(\d\d)(\d\d)?(?:[.,](\d+))?()(Z|[+-]\d\d(?:\d\d)?)?$/i
const ANY_DATE_AND_TIME =
  /^(.+?)(?:(?:T|,?\s+(?:at\s+)?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*([ap]\.?m\.?)?\s*(Z|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|UTC|GMT)?(?:\s+UTC|\s*\(.*\)|\[.*\])?)?$/i
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+/i
const NOT_A_TIME = 'is not a date and time such as "2026-08-18 09:15:00" or "2026-08-18T09:15:00+02:00"'

/** The start of a day as if it were in UTC, or NaN if there is no such day. */
function dayStart(year: string, month: string | number, day: string): number {
  const fullYear =
    year.length === 4
      ? Number(year)
      : year.length === 2
        ? Number(year) + (Number(year) < 70 ? 2000 : 1900)
        : NaN
  const date = new Date(Date.UTC(fullYear, Number(month) - 1, Number(day)))
  return date.getUTCFullYear() === fullYear && date.getUTCMonth() === Number(month) - 1 ? date.getTime() : NaN
}

function readDay(text: string, format: InstantFlags["dateFormat"]): number {
  const parts =
    /^(\d{4})(\d\d)(\d\d)$/.exec(text)?.slice(1) ??
    text
      .replace(WEEKDAY, "")
      .split(/[\s,./-]+/)
      .filter(Boolean)
  const named = parts.map((part) =>
    part.length < 3 ? -1 : MONTHS.findIndex((month) => month.startsWith(part.toLowerCase())),
  )
  const monthAt = named.findIndex((month) => month >= 0)
  const [a, b, c] = parts.map((part, index) =>
    index === monthAt ? String(named[index] + 1) : part.replace(/(?<=\d)(st|nd|rd|th)$/i, ""),
  )
  if (parts.length !== 3 || monthAt === 2 || !/^\d+$/.test(a + b + c)) throw new Error(NOT_A_TIME)

  const readings = { dmy: dayStart(c, b, a), mdy: dayStart(c, a, b), ymd: dayStart(a, b, c) }
  let orders: (keyof typeof readings)[]
  if (a.length === 4) orders = ["ymd"]
  else if (monthAt === 0) orders = ["mdy"]
  else if (monthAt === 1) orders = [format === "ymd" && c.length === 2 ? "ymd" : "dmy"]
  else if (format === "dmy" || format === "mdy" || format === "ymd") orders = [format]
  else orders = ["dmy", "mdy", "ymd"]

  const possible = orders.filter((order) => !Number.isNaN(readings[order]))
  if (possible.length === 0)
    throw new Error(`is a date that does not exist${format ? ` with --date-format ${format}` : ""}`)
  if (possible.some((order) => readings[order] !== readings[possible[0]])) {
    throw new Error(
      `may be more than one date. Add ${possible.map((order) => `--date-format ${order}`).join(" or ")}`,
    )
  }
  return readings[possible[0]]
}

function offsetMs(text: string): number {
  if (text === "Z") return 0
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d?):?(\d\d)?$/.exec(text) ?? []
  if (Number(hours) > 23 || Number(minutes) > 59) throw new Error("has an offset that does not exist")
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS)
}

/** Turns a time on the zone's clocks into an instant. */
function wallClock(zone: Zone | undefined): (local: number) => number {
  const offsetAt = (instant: number): number => Math.round(zone!.offset(instant) * MINUTE_MS)
  // Asking the zone is slow, and on most days its offset does not change.
  const offsetsByDay = new Map<number, number[]>()
  return (local) => {
    if (!zone)
      throw new Error(
        "has no time zone. Add --time-zone UTC, or the zone it was written in, such as Europe/Warsaw",
      )
    const day = local - (local % DAY_MS)
    let offsets = offsetsByDay.get(day)
    if (!offsets)
      offsetsByDay.set(day, (offsets = [...new Set([offsetAt(day - DAY_MS), offsetAt(day + 2 * DAY_MS)])]))
    if (offsets.length === 1) return local - offsets[0]
    const fitting = offsets.filter((offset) => offsetAt(local - offset) === offset)
    if (fitting.length === 1) return local - fitting[0]
    throw new Error(
      fitting.length === 0
        ? `never happened in ${zone.name}, where the clocks went forward. Check --time-zone`
        : `happened twice in ${zone.name}, where the clocks went back. Write its offset after it`,
    )
  }
}

/** Reads times as people and programs write them, and throws where one could mean two instants. */
export function instantReader({ timeZone, dateFormat }: InstantFlags): (text: string) => number {
  const zone = timeZone === undefined ? undefined : Info.normalizeZone(timeZone)
  // The machine's own zone would make the same file give other events elsewhere.
  if (zone && (!zone.isValid || zone.type === "system")) {
    throw new Error(
      `--time-zone ${timeZone}: must be an IANA zone such as Europe/Warsaw, UTC, or an offset such as UTC+2`,
    )
  }
  const inZone = wallClock(zone)
  const lastDay = { text: "", start: NaN }
  const milliseconds = (fraction = ""): number => Number(fraction.slice(0, 3).padEnd(3, "0"))

  const read = (text: string): number => {
    if (text.length > MAX_LENGTH) throw new Error(NOT_A_TIME)
    let parts = ISO_DATE_AND_TIME.exec(text)
    const number = parts ? null : /^(\d{1,15})(?:[.,](\d+))?$/.exec(text)
    if (number) {
      const [, whole, fraction = "0"] = number
      if (dateFormat === "unix") return Number(whole) * 1000 + milliseconds(fraction)
      if (dateFormat === "unix-ms") return Number(whole)
      if (dateFormat === "excel")
        return inZone(Math.round((Number(`${whole}.${fraction}`) - EXCEL_DAYS_TO_1970) * DAY_MS))
      if (dateFormat !== "ymd")
        throw new Error("is a bare number. Add --date-format unix, unix-ms, excel or ymd")
    }
    parts ??= COMPACT_DATE_AND_TIME.exec(text) ?? ANY_DATE_AND_TIME.exec(text)
    if (!parts) throw new Error(NOT_A_TIME)
    const [, day, hours = 0, minutes = 0, seconds = 0, fraction, half, offset] = parts
    if (day !== lastDay.text) Object.assign(lastDay, { start: readDay(day, dateFormat), text: day })
    if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) {
      throw new Error("is a time that does not exist")
    }
    const hour = half ? (Number(hours) % 12) + (/^p/i.test(half) ? 12 : 0) : Number(hours)
    const local =
      lastDay.start +
      hour * HOUR_MS +
      Number(minutes) * MINUTE_MS +
      Number(seconds) * 1000 +
      milliseconds(fraction)
    return offset ? local - offsetMs(offset) : inZone(local)
  }

  return (text) => {
    try {
      return read(text)
    } catch (error) {
      throw new Error(`${JSON.stringify(text.slice(0, 60))} ${(error as Error).message}`)
    }
  }
}
