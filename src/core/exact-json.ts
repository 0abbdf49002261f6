/** Stands for a JSON number that JavaScript would round, so that it is refused where it is used and nowhere else. */
export class ChangedNumber {
  readonly [Symbol.toStringTag] = "ChangedNumber"

  constructor(
    readonly name: string,
    readonly digits: string,
  ) {}

  get problem(): string {
    const name = this.name && ` in ${JSON.stringify(this.name.slice(0, 80))}`
    return `holds ${this.digits.slice(0, 40)}${name}, which would become ${Number(this.digits)}: send it as text`
  }
}

/** One spelling for each size of number, so that "1.50" and "15e-1" compare equal. */
function magnitudeOf(number: string): string {
  const [, whole = "", fraction = "", power = 0] = /^-?(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(number) ?? []
  const upToLast = (whole + fraction).replace(/(?<!0)0+$/, "")
  const digits = upToLast.replace(/^0+/, "")
  return digits && `${digits}e${Number(power) + whole.length - upToLast.length}`
}

/** Whether a number in JSON's spelling would be stored as another, as 1234567890123456781 would. */
export function digitsWouldChange(number: string): boolean {
  return magnitudeOf(number) !== magnitudeOf(String(Number(number)))
}

// A number with at most 15 digits and an exponent below 100 always survives.
const LONG_NUMBER = /\d(?<![\w.]\d)(?:[\d.]{15,}(?:[eE][+-]?\d+)?|[\d.]{0,14}[eE][+-]?\d{3,})/g

/** As `JSON.parse`, with a `ChangedNumber` in place of each number that it would round. Events refuse those. */
export function parseExactJson(text: string): unknown {
  const value: unknown = JSON.parse(text)
  if (!text.match(LONG_NUMBER)?.some(digitsWouldChange)) return value
  try {
    return JSON.parse(text, (name: string, parsed: unknown, context?: { source: string }) =>
      typeof parsed === "number" && digitsWouldChange(context!.source)
        ? new ChangedNumber(name, context!.source)
        : parsed,
    )
  } catch {
    // Unlike the first reading, this one uses the call stack.
    throw new SyntaxError("The JSON is nested too deeply")
  }
}
