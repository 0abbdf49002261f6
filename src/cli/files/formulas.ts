// Apostrophes already in front are matched too, so that escaping can be undone exactly.
const FORMULA = /^'*[=+\-@\t\r＝＋－＠]/

/** Keeps a spreadsheet from running a cell. */
export function escapeFormula(text: string): string {
  return FORMULA.test(text) ? `'${text}` : text
}

export function unescapeFormula(text: string): string {
  return text[0] === "'" && FORMULA.test(text) ? text.slice(1) : text
}
