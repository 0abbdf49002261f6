export const DATE_FORMATS = ["dmy", "mdy", "ymd", "unix", "unix-ms", "excel"] as const
export type DateFormat = (typeof DATE_FORMATS)[number]

export const NOT_A_TIME =
  'is not a date and time such as "2026-08-18 09:15:00" or "2026-08-18T09:15:00+02:00"'

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
)
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+/i

function existingDate(year: string, month: string, day: string): Temporal.PlainDate | null {
  if (year.length !== 2 && year.length !== 4) return null
  const century = year.length === 4 ? 0 : Number(year) < 70 ? 2000 : 1900
  try {
    return new Temporal.PlainDate(century + Number(year), Number(month), Number(day))
  } catch {
    return null
  }
}

/** Reads a date as people and programs write it, and throws where it could mean two days. */
export function readDate(text: string, format: DateFormat | undefined): Temporal.PlainDate {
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

  const yearMonthDay = { dmy: [c, b, a], mdy: [c, a, b], ymd: [a, b, c] } as const
  let orders: (keyof typeof yearMonthDay)[]
  if (a.length === 4) orders = ["ymd"]
  else if (monthAt === 0) orders = ["mdy"]
  else if (monthAt === 1) orders = [format === "ymd" && c.length === 2 ? "ymd" : "dmy"]
  else if (format === "dmy" || format === "mdy" || format === "ymd") orders = [format]
  else orders = ["dmy", "mdy", "ymd"]

  const readings = orders.flatMap((order) => {
    const [year, month, day] = yearMonthDay[order]
    const date = existingDate(year, month, day)
    return date ? [{ order, date }] : []
  })
  if (readings.length === 0)
    throw new Error(`is a date that does not exist${format ? ` with --date-format ${format}` : ""}`)
  if (readings.some(({ date }) => !date.equals(readings[0].date))) {
    const flags = readings.map(({ order }) => `--date-format ${order}`)
    throw new Error(`may be more than one date. Add ${flags.join(" or ")}`)
  }
  return readings[0].date
}
