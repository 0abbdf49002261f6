/** A row, or why a line gives none. Neighbours with the same columns share one `columns` array. */
export type Row = { line: number; columns: string[]; cells: unknown[] } | { line: number; problem: string }

export const MAX_ROW_LENGTH = 1024 * 1024
