import { ChangedNumber, digitsWouldChange, parseExactJson } from "../../core/exact-json"
import { readDecimal } from "./quantities"
import type { QuantityFlags } from "./quantities"

export const PROPERTY_TYPES = ["text", "number", "boolean"] as const
export type PropertyType = (typeof PROPERTY_TYPES)[number]

const ROUNDED_BY_A_SPREADSHEET = /^\d[.,]\d+E\+\d\d$/
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i

export const isBlank = (cell: unknown): boolean => cell === undefined || cell === null || cell === ""

export const isBlankAt = (cells: unknown[], index: number): boolean => index < 0 || isBlank(cells[index])

/** Logs and reports write a dash where there is no number. */
export const isNoQuantity = (cell: unknown): boolean =>
  isBlank(cell) || cell === "-" || cell === "–" || cell === "—"

/** A meter, a subject, a source or an id. A whole number in JSON stands for its digits. */
export function readName(cell: unknown): unknown {
  if (typeof cell === "string" && ROUNDED_BY_A_SPREADSHEET.test(cell)) {
    throw new Error(`"${cell}" is an id that a spreadsheet has rounded. Save the column as text`)
  }
  if (cell instanceof ChangedNumber && /^\d+$/.test(cell.digits)) return cell.digits
  return Number.isSafeInteger(cell) ? String(cell) : cell
}

export function readText(cell: unknown): string {
  if (cell instanceof ChangedNumber) return cell.digits
  if (typeof cell === "object") throw new Error("is an object or a list, not one value")
  return String(readName(cell))
}

export function readObject(cell: unknown): unknown {
  try {
    return typeof cell === "string" ? parseExactJson(cell) : cell
  } catch {
    throw new Error('is not a JSON object such as {"model":"large"}')
  }
}

function readBoolean(cell: unknown): boolean {
  const text = readText(cell)
  if (/^(?:true|t|yes|y|1)$/i.test(text)) return true
  if (/^(?:false|f|no|n|0)$/i.test(text)) return false
  throw new Error(`${JSON.stringify(text.slice(0, 40))} is neither true nor false`)
}

function readNumber(cell: unknown, decimalMark: QuantityFlags["decimalMark"]): number {
  if (typeof cell === "number") return cell
  const text = readText(cell)
  const { digits, power } = readDecimal(text, typeof cell === "string" ? decimalMark : ".")
  const number = `${digits}e${power}`
  if (digitsWouldChange(number))
    throw new Error(`${text} would become ${Number(number)} as a number. Give the property the type :text`)
  return Number(number)
}

/** A rate or a count of distinct values tells `true` from "true" and 42 from "42", but CSV does not. */
function requirePlainText(cell: string, name: string): string {
  const isNumber = JSON_NUMBER.test(cell) && !digitsWouldChange(cell)
  if (!isNumber && !/^(?:true|false)$/i.test(cell)) return cell
  const type = isNumber ? "number" : "boolean"
  throw new Error(
    `"${cell.slice(0, 40)}" may be a ${type} or text. Write the property's name as ${name}:${type} or ${name}:text in --property`,
  )
}

/** The value of a `--property` in a cell. A cell of NDJSON has a type of its own, and needs none from the flag. */
export function readProperty(
  cell: unknown,
  { name, type }: { name: string; type?: PropertyType },
  { typed, decimalMark }: QuantityFlags & { typed: boolean },
): unknown {
  if (type === "text") return readText(cell)
  if (type === "number") return readNumber(cell, decimalMark)
  if (type === "boolean") return readBoolean(cell)
  return typed ? cell : requirePlainText(cell as string, name)
}
