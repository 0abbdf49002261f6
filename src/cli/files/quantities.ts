export type QuantityFlags = { decimalMark?: "." | "," }

const MAX_LENGTH = 64
const PLAIN = /^-?\d{1,15}$/
const NEGATIVE = /^[-−–]\s*(.+)$|^(.+)-$|^\((.+)\)$/
const SCIENTIFIC = /^(\d)(?:[.,](\d+))?e\+?(\d{1,2})$/i
// Groups of three, or of two and then three as in India.
const WHOLE = /^(?:\d+|[1-9]\d{0,2}([.,\s'’_])(?:\d{2,3}\1)*\d{3})$/

/** The digits before and after `mark`, if the text is a number with that decimal mark. */
function split(text: string, mark: string): { whole: string; fraction: string } | null {
  const [whole, fraction = "", more] = text.split(mark)
  if (more !== undefined || !/^\d*$/.test(fraction) || !(WHOLE.test(whole) || (!whole && fraction)))
    return null
  return { whole: whole.replace(/\D/g, ""), fraction }
}

/** Reads a whole number as people and spreadsheets write it. Throws a message that quotes it. */
export function readQuantity(text: string, { decimalMark }: QuantityFlags): number {
  if (PLAIN.test(text)) return Number(text)
  const refuse = (why: string): Error => new Error(`${JSON.stringify(text.slice(0, 40))} ${why}`)
  if (text.length > MAX_LENGTH) throw refuse("is not a number")
  const negative = NEGATIVE.exec(text)?.slice(1).find(Boolean)
  const digits = negative ?? text.replace(/^\+/, "")

  let readings = (decimalMark ? [decimalMark] : [".", ","]).flatMap((mark) => split(digits, mark) ?? [])
  const scientific = SCIENTIFIC.exec(digits)
  if (scientific) {
    const [, first, decimals = "", power] = scientific
    const places = Number(power)
    if (decimals.length < places && /[1-9]/.test(decimals)) {
      throw refuse("may have been rounded by a spreadsheet. Save the column with all its digits")
    }
    readings = [
      { whole: first + decimals.slice(0, places).padEnd(places, "0"), fraction: decimals.slice(places) },
    ]
  }

  if (readings.length === 0)
    throw refuse(`is not a number${decimalMark ? ` with --decimal-mark ${decimalMark}` : ""}`)
  const [{ whole, fraction }, other] = readings
  if (other && other.whole !== whole) {
    throw refuse(
      "has a mark that may stand for thousands or for decimals. Add --decimal-mark . or --decimal-mark ,",
    )
  }
  if (/[1-9]/.test(fraction))
    throw refuse("is not a whole number: meter a smaller unit, such as milliseconds for seconds")
  if (!Number.isSafeInteger(Number(whole))) throw refuse("is beyond 2^53")
  return negative ? -Number(whole) : Number(whole)
}
