import { DAY_MS } from "../../core/time"

/** Temporal's name for an offset such as "Z", "GMT", "+0530" or "UTC+2". */
export function zoneOfOffset(text: string): string {
  const [, sign = "+", hours = "0", minutes = "00"] = /([+-])(\d\d?):?(\d\d)?$/.exec(text) ?? []
  if (Number(hours) > 23 || Number(minutes) > 59) throw new Error("has an offset that does not exist")
  return `${sign}${hours.padStart(2, "0")}:${minutes}`
}

/** Temporal's name for the value of `--time-zone`. */
export function zoneOfFlag(timeZone: string): string {
  try {
    if (/^UTC[+-]\d\d?(:\d\d)?$/i.test(timeZone)) return zoneOfOffset(timeZone)
    return new Intl.DateTimeFormat("en-US", { timeZone }).resolvedOptions().timeZone
  } catch {
    throw new Error(
      `--time-zone ${timeZone}: must be an IANA zone such as Europe/Warsaw, UTC, or an offset such as UTC+2`,
    )
  }
}

/** Turns what the clocks show, in milliseconds after 00:00, into an instant. */
export type Clock = (timeOfDay: number) => number

/** The clocks of one day in one zone. Throws for a time that they skipped or showed twice. */
export function clockOn(date: Temporal.PlainDate, zone: string): Clock {
  const midnight = date.toZonedDateTime(zone)
  const start = midnight.epochMilliseconds
  const change = midnight.subtract({ hours: 24 }).getTimeZoneTransition("next")
  // Temporal takes over a microsecond for a time, so it is asked about each one only near a change of the clocks.
  if (!change || change.epochMilliseconds > start + 2 * DAY_MS) return (timeOfDay) => start + timeOfDay

  return (timeOfDay) => {
    const shown = date.toPlainDateTime().add({ milliseconds: timeOfDay })
    const earlier = shown.toZonedDateTime(zone, { disambiguation: "earlier" })
    if (earlier.equals(shown.toZonedDateTime(zone, { disambiguation: "later" })))
      return earlier.epochMilliseconds
    throw new Error(
      shown.equals(earlier)
        ? `happened twice in ${zone}, where the clocks went back. Write its offset after it`
        : `never happened in ${zone}, where the clocks went forward. Check --time-zone`,
    )
  }
}
