import { ChangedNumber } from "../../core/exact-json"

export type QuantityFlags = { decimalMark?: "." | ","; scale?: string }

const MAX_LENGTH = 64
const PLAIN = /^-?\d{1,15}$/
const NEGATIVE = /^[-−–]\s*(.+)$|^(.+)-$|^\((.+)\)$/
const SCIENTIFIC = /^(\d)(?:[.,](\d+))?e([+-]?\d{1,2})$/i
// Groups of three, or of two and then three as in India.
const WHOLE = /^(?:\d+|[1-9]\d{0,2}([.,\s'’_])(?:\d{2,3}\1)*\d{3})$/

/** The exact number `digits × 10^power`. */
type Decimal = { digits: bigint; power: number }

const refusal = (text: string, why: string): Error => new Error(`${JSON.stringify(text.slice(0, 40))} ${why}`)

/** The digits before and after `mark`, if the text is a number with that decimal mark. */
function split(text: string, mark: string): { whole: string; fraction: string } | null {
  const [whole, fraction = "", more] = text.split(mark)
  if (more !== undefined || !/^\d*$/.test(fraction) || !(WHOLE.test(whole) || (!whole && fraction)))
    return null
  return { whole: whole.replace(/\D/g, ""), fraction }
}

/** Reads a number as people and spreadsheets write it. Throws a message that quotes it. */
export function readDecimal(text: string, decimalMark: QuantityFlags["decimalMark"]): Decimal {
  if (text.length > MAX_LENGTH) throw refusal(text, "is not a number")
  const negative = NEGATIVE.exec(text)?.slice(1).find(Boolean)
  const unsigned = negative ?? text.replace(/^\+/, "")
  const sign = negative ? -1n : 1n

  const scientific = SCIENTIFIC.exec(unsigned)
  if (scientific) {
    const [, first, fraction = "", exponent] = scientific
    const power = Number(exponent) - fraction.length
    if (power > 0 && /[1-9]/.test(fraction))
      throw refusal(text, "may have been rounded by a spreadsheet. Save the column with all its digits")
    return { digits: sign * BigInt(first + fraction), power }
  }

  const [reading, other] = (decimalMark ? [decimalMark] : [".", ","]).flatMap(
    (mark) => split(unsigned, mark) ?? [],
  )
  if (!reading)
    throw refusal(text, `is not a number${decimalMark ? ` with --decimal-mark ${decimalMark}` : ""}`)
  if (other && other.whole !== reading.whole) {
    throw refusal(
      text,
      "has a mark that may stand for thousands or for decimals. Add --decimal-mark . or --decimal-mark ,",
    )
  }
  return { digits: sign * BigInt(reading.whole + reading.fraction), power: -reading.fraction.length }
}

/** Reads quantities and multiplies them by `--scale`. Nothing is rounded: the product must be a whole number. */
export function quantityReader({ decimalMark, scale = "1" }: QuantityFlags): (cell: unknown) => number {
  if (!/^[1-9]\d{0,14}0?$/.test(scale))
    throw new Error(`--scale ${scale}: must be a whole number above zero, in digits alone, such as 1000`)
  const factor = BigInt(scale)

  return (cell) => {
    if (factor === 1n && Number.isSafeInteger(cell)) return cell as number
    const inJson = typeof cell === "number" || cell instanceof ChangedNumber
    const text =
      cell instanceof ChangedNumber
        ? cell.digits
        : typeof cell === "string"
          ? cell.trim()
          : JSON.stringify(cell)
    if (factor === 1n && PLAIN.test(text)) return Number(text)

    const { digits, power } = readDecimal(text, inJson ? "." : decimalMark)
    const product = digits * factor * 10n ** BigInt(Math.max(power, 0))
    const divisor = 10n ** BigInt(Math.max(-power, 0))
    if (product % divisor !== 0n) {
      const how = factor === 1n ? "" : ` with --scale ${scale}`
      throw refusal(text, `is not a whole number${how}: meter a smaller unit, as with --scale ${divisor}`)
    }
    const quantity = Number(product / divisor)
    if (!Number.isSafeInteger(quantity))
      throw refusal(text, `is beyond 2^53${factor === 1n ? "" : ` with --scale ${scale}`}`)
    return quantity
  }
}
