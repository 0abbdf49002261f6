import { UsageError } from "./errors"
import { HOUR_MS } from "./time"

// Intl decides which names are zones. Temporal would refuse aliases such as "PST", and take any date with an offset.
const formatIn = (timeZone: string): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" })

export function isTimeZone(name: string): boolean {
  try {
    formatIn(name)
    return true
  } catch {
    return false
  }
}

const ids = new Map<string, string>()

function idOf(name: string): string {
  return ids.getOrInsertComputed(name.toLowerCase(), () => {
    // A zone stored by a newer Node may be unknown to this one.
    if (!isTimeZone(name)) throw new UsageError("not_allowed", `The time zone "${name}" is unknown here.`)
    return formatIn(name).resolvedOptions().timeZone
  })
}

// A subscription may hold a zone such as "SystemV/EST5EDT", which only Intl knows. Its summer time is an hour ahead.
const isSystemV = (id: string): boolean => id.startsWith("SystemV/")
const offsetFromIntl = (id: string, instant: number): string => formatIn(id).format(instant).split("GMT")[1]

/** What the zone's clocks show at `instant`. */
export function clockAt(instant: number, timeZone: string): Temporal.PlainDateTime {
  const id = idOf(timeZone)
  const zone = isSystemV(id) ? offsetFromIntl(id, instant) : id
  return Temporal.Instant.fromEpochMilliseconds(instant).toZonedDateTimeISO(zone).toPlainDateTime()
}

/** A time that the clocks show twice counts the first time, and one that they skip moves on with them. */
export function instantOf(clock: Temporal.PlainDateTime, timeZone: string): number {
  const id = idOf(timeZone)
  if (!isSystemV(id)) return clock.toZonedDateTime(id).epochMilliseconds
  const inWinter = clock.toZonedDateTime(offsetFromIntl(id, 0)).epochMilliseconds
  return clockAt(inWinter - HOUR_MS, id).equals(clock) ? inWinter - HOUR_MS : inWinter
}
