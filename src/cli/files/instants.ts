import { LRUCache } from "lru-cache"
import { messageOf } from "../../core/errors"
import { DAY_MS, HOUR_MS, MINUTE_MS, isoOfEdge } from "../../core/time"
import { NOT_A_TIME, readDate } from "./dates"
import type { DateFormat } from "./dates"
import { clockOn, zoneOfFlag, zoneOfOffset } from "./zones"
import type { Clock } from "./zones"

export type InstantFlags = { timeZone?: string; dateFormat?: DateFormat }

const MAX_LENGTH = 100
const DAYS_REMEMBERED = 4_000
const EXCEL_DAY_ZERO = new Temporal.PlainDate(1899, 12, 30)

const BARE_NUMBER = /^(\d{1,15})(?:[.,](\d+))?$/
// Most files have this form, which the general pattern below also reads, but slowly.
const ISO_DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d):(\d\d):(\d\d)(?:\.(\d+))?()(Z|[+-]\d\d(?::?\d\d)?)?$/
const COMPACT_DATE_AND_TIME = /^(\d{8})T(\d\d)(\d\d)(\d\d)?(?:[.,](\d+))?()(Z|[+-]\d\d(?:\d\d)?)?$/i
// A web server's log has a colon between the date and the time: 10/Dec/2026:10:00:00 +0000.
const ANY_DATE_AND_TIME =
  /^(.+?)(?:(?:T|(?<=\/\d{4}):|,?\s+(?:at\s+)?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*([ap]\.?m\.?)?\s*(Z|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|UTC|GMT)?(?:\s+UTC|\s*\(.*\)|\[.*\])?)?$/i

const milliseconds = (fraction = ""): number => Number(fraction.slice(0, 3).padEnd(3, "0"))

const padded = (number: number, length: number): string => String(Math.floor(number)).padStart(length, "0")

/** As `toISOString` from 1970 on, which would take a tenth of an import's time. */
export function instantText(instant: number): string {
  const time = instant % DAY_MS
  const day = isoOfEdge(instant - time).slice(0, 10)
  const minute = `${padded(time / HOUR_MS, 2)}:${padded((time / MINUTE_MS) % 60, 2)}`
  return `${day}T${minute}:${padded((time / 1000) % 60, 2)}.${padded(time % 1000, 3)}Z`
}

/** Reads times as people and programs write them, and throws where one could mean two instants. */
export function instantReader({ timeZone, dateFormat }: InstantFlags): (text: string) => number {
  const flagZone = timeZone === undefined ? undefined : zoneOfFlag(timeZone)
  const clocks = new LRUCache<string, Clock>({ max: DAYS_REMEMBERED })
  let last: { day: string; offset: string; clock: Clock } | undefined

  const clockOf = (day: string, offset: string, dateOf: () => Temporal.PlainDate): Clock => {
    const key = `${day}\n${offset}`
    let clock = clocks.get(key)
    if (clock) return clock
    const date = dateOf()
    const zone = offset ? zoneOfOffset(offset) : flagZone
    // The machine's own zone would make the same file give other events elsewhere.
    if (!zone) {
      throw new Error(
        "has no time zone. Add --time-zone UTC, or the zone it was written in, such as Europe/Warsaw",
      )
    }
    clocks.set(key, (clock = clockOn(date, zone)))
    return clock
  }

  const readNumber = (whole: string, fraction = "0"): number => {
    if (dateFormat === "unix") return Number(whole) * 1000 + milliseconds(fraction)
    if (dateFormat === "unix-ms") return Number(whole)
    if (dateFormat !== "excel")
      throw new Error("is a bare number. Add --date-format unix, unix-ms, excel or ymd")
    if (whole.length > 7) throw new Error("is too large for --date-format excel")
    const sinceDayZero = Math.round(Number(`${whole}.${fraction}`) * DAY_MS)
    const days = Math.floor(sinceDayZero / DAY_MS)
    return clockOf(`excel ${days}`, "", () => EXCEL_DAY_ZERO.add({ days }))(sinceDayZero % DAY_MS)
  }

  const read = (text: string): number => {
    if (text.length > MAX_LENGTH) throw new Error(NOT_A_TIME)
    const number = dateFormat === "ymd" ? null : BARE_NUMBER.exec(text)
    if (number) return readNumber(number[1], number[2])

    const parts =
      ISO_DATE_AND_TIME.exec(text) ?? COMPACT_DATE_AND_TIME.exec(text) ?? ANY_DATE_AND_TIME.exec(text)
    if (!parts) throw new Error(NOT_A_TIME)
    const [, day, hours = 0, minutes = 0, seconds = 0, fraction, half, offset = ""] = parts
    if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) {
      throw new Error("is a time that does not exist")
    }
    const hour = half ? (Number(hours) % 12) + (/^p/i.test(half) ? 12 : 0) : Number(hours)
    if (last?.day !== day || last.offset !== offset)
      last = { day, offset, clock: clockOf(day, offset, () => readDate(day, dateFormat)) }
    return last.clock(
      hour * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * 1000 + milliseconds(fraction),
    )
  }

  return (text) => {
    try {
      return read(text.startsWith("[") && text.endsWith("]") ? text.slice(1, -1) : text)
    } catch (error) {
      throw new Error(`${JSON.stringify(text.slice(0, 60))} ${messageOf(error)}`, { cause: error })
    }
  }
}
