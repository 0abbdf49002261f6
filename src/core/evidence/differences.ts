import { differingHours } from "../digests/digest"
import type { HourHashes } from "../digests/digest"
import type { EvidenceResult } from "./format"
import { canonicalJson } from "../json"
import { lineId } from "../rating/rating"
import type { Line, UsageLine } from "../rating/rating"
import { hasOwnDigest, IN_ADVANCE, usageLines } from "../rating/result"

const MAX_HOURS_NAMED = 5
const MAX_VALUE_SHOWN = 80

const FIXED_NAMES = {
  base: "base amount",
  rounding: "rounding",
  discount: "discount",
  minimum: "minimum top-up",
}

export function lineName(line: Line): string {
  if (line.type === "credit") return `credit ${line.creditId}`
  if (line.type !== "usage") return FIXED_NAMES[line.type]
  const where = Object.entries(line.where ?? {}).map(([name, value]) => `${name} = ${JSON.stringify(value)}`)
  const name = where.length > 0 ? `${line.meter} (${where.join(", ")})` : line.meter
  return line.from ? `${name} from ${line.from}` : name
}

function fieldDifferences(stated: object, derived: object, except: string[]): string[] {
  const [left, right] = [new Map(Object.entries(stated)), new Map(Object.entries(derived))]
  return [...new Set([...right.keys(), ...left.keys()])].flatMap((field) => {
    const [is, should] = [left, right].map((side) =>
      side.has(field) ? canonicalJson(side.get(field)) : "absent",
    )
    if (is === should || except.includes(field)) return []
    const tooLong = is.length > MAX_VALUE_SHOWN || should.length > MAX_VALUE_SHOWN
    return tooLong ? `${field} differs` : `${field} is ${is} but should be ${should}`
  })
}

function hourDifference(sameEvents: boolean, stated: HourHashes, derived: HourHashes): string | null {
  const hours = differingHours(stated, derived)
  if (hours.length === 0) {
    if (!sameEvents) return "the events and their hour hashes are not those that usageDigest covers"
    return Object.keys(stated).join() === Object.keys(derived).join() ? null : "its hours are out of order"
  }
  const more = hours.length > MAX_HOURS_NAMED ? ` and ${hours.length - MAX_HOURS_NAMED} more` : ""
  const named = `the hour${hours.length > 1 ? "s" : ""} from ${hours.slice(0, MAX_HOURS_NAMED).join(", ")}${more}`
  return sameEvents
    ? `the events are intact, but the file's hash is wrong for ${named}`
    : `the events differ from those billed in ${named}`
}

function hoursOf({ result, hours }: EvidenceResult, line: Line | undefined): HourHashes {
  return hours[usageLines(result.lines).indexOf(line as UsageLine)] ?? {}
}

function lineDifferences(stated: EvidenceResult, derived: EvidenceResult, id: string): string[] {
  const [is, should] = [stated, derived].map(({ result }) => result.lines.find((line) => lineId(line) === id))
  const found = !is
    ? ["the result lacks this line"]
    : !should
      ? ["nothing in the file gives this line"]
      : fieldDifferences(is, should, ["usageDigest", "pricing"])
  const line = (should ?? is)!
  if (line.type === "usage") {
    const [left, right] = [is, should] as (UsageLine | undefined)[]
    const sameEvents = left?.usageDigest === right?.usageDigest
    if (sameEvents && canonicalJson(left?.pricing) !== canonicalJson(right?.pricing)) {
      found.push("its arithmetic does not follow from the terms")
    }
    const hours = hourDifference(sameEvents, hoursOf(stated, is), hoursOf(derived, should))
    if (hours) found.unshift(hours)
  }
  return found.length > 0 ? [`, line ${lineName(line)}: ${found.join("; ")}`] : []
}

/** How a result in a file differs from the one that the file's events give, in sentences. */
export function resultDifferences(stated: EvidenceResult, derived: EvidenceResult): string[] {
  const ids = new Set([...derived.result.lines, ...stated.result.lines].map(lineId))
  const found = [
    ...(hasOwnDigest(stated.result)
      ? []
      : [": it does not match its own digest, so one of them was changed"]),
    ...[...ids].flatMap((id) => lineDifferences(stated, derived, id)),
    ...fieldDifferences(stated.result, derived.result, ["lines", "digest"]).map((text) => `: ${text}`),
  ]
  // The verdict rests on this comparison alone; the ones above only explain it.
  if (found.length === 0 && canonicalJson(stated) !== canonicalJson(derived)) {
    found.push(": its lines or their hour hashes are repeated, missing or out of order")
  }
  const { revision } = derived.result
  return found.map(
    (text) => `${revision === IN_ADVANCE ? "The base in advance" : `Result ${revision}`}${text}.`,
  )
}
