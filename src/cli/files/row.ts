/** Neighbours with the same columns share one `columns` array. Cells are `typed` in NDJSON, and all text in CSV. */
export type CellRow = { line: number; columns: string[]; cells: unknown[]; typed: boolean }

/** A row, or why a line gives none. */
export type Row = CellRow | { line: number; problem: string }

export const MAX_ROW_LENGTH = 1024 * 1024

export class RowError extends Error {
  constructor(
    message: string,
    readonly column?: string,
  ) {
    super(message)
  }
}
