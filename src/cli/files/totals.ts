import { isBlank, isBlankAt } from "./cells"
import type { Binding } from "./columns"
import { RowError } from "./row"

export const TOTALS_CHOICES = ["skip", "count"] as const
export type TotalsFlags = { totals?: (typeof TOTALS_CHOICES)[number] }

// What spreadsheets and reports call such a row, alone or as in "Grand total" and "Total for March".
const WORD =
  "(?:sub-?|sous-)?tota(?:ls?|le|al|lt)|sum(?:a|ma)?|(?:zwischen|gesamt)?summe|gesamt(?:ergebnis)?|average|razem|итого|合計|合计|总计|합계"
const LABEL = new RegExp(`^(?:${WORD})(?:$|[\\s:])|\\s(?:${WORD}):?$`, "i")

const isLabel = (cell: unknown): boolean => typeof cell === "string" && LABEL.test(cell)

/** Finds the rows that repeat the sum of others, and would double a file's usage. */
export class TotalRows {
  private readonly ofAll: number[] = []
  private sinceLastTotal: number[] = []
  private previous: unknown[] = []

  constructor(private readonly flags: TotalsFlags) {}

  /** A row with a label and no time, in a file whose rows have times. It cannot be an event. */
  isUndatedTotal(cells: unknown[], { fields }: Binding): boolean {
    if (fields.occurredAt < 0) return false
    const time = cells[fields.occurredAt]
    return isBlank(time) ? cells.some(isLabel) : isLabel(time)
  }

  /** Takes each other row in turn. Throws for one that may be a total as well as an event. */
  isTotal(cells: unknown[], binding: Binding, quantities: (number | undefined)[]): boolean {
    if (this.flags.totals === "count") return false
    const verdict = this.judge(cells, binding, quantities)
    if (verdict === "event") {
      this.previous = cells
      quantities.forEach((quantity = 0, index) => {
        this.ofAll[index] = (this.ofAll[index] ?? 0) + quantity
        this.sinceLastTotal[index] = (this.sinceLastTotal[index] ?? 0) + quantity
      })
      return false
    }
    this.sinceLastTotal = []
    if (verdict === "total" || this.flags.totals === "skip") return true
    throw new RowError(
      "may be a total of other rows. Add --totals skip to leave such rows out, or --totals count if they are usage",
    )
  }

  private judge(
    cells: unknown[],
    { fields, quantityColumns }: Binding,
    quantities: (number | undefined)[],
  ): "event" | "total" | "doubtful" {
    const equals = (sums: number[]): boolean =>
      quantities.every((quantity, index) => quantity === undefined || quantity === sums[index])
    const addsUp = quantityColumns.length > 0 && (equals(this.ofAll) || equals(this.sinceLastTotal))
    const dated = !isBlankAt(cells, fields.occurredAt)
    if (dated && !addsUp) return "event"

    // A column may say "total" in every row, as the name of what is measured.
    const labelled = cells.some((cell, index) => cell !== this.previous[index] && isLabel(cell))
    if (labelled) return addsUp && !dated ? "total" : "doubtful"

    const isBare = (row: unknown[]): boolean =>
      row.every((cell, index) => isBlank(cell) || quantityColumns.includes(index))
    if (!addsUp || !isBare(cells) || isBare(this.previous)) return "event"
    return fields.occurredAt >= 0 ? "total" : "doubtful"
  }
}
