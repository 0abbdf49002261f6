import { z } from "zod"
import { UsageError } from "../core/errors"

export const MAX_PAGE_SIZE = 10_000

export const pageFields = {
  limit: z.int().min(1).max(MAX_PAGE_SIZE).default(100),
  cursor: z.string().max(2_000).nullish(),
}

export function encodeCursor(position: unknown[]): string {
  return Buffer.from(JSON.stringify(position)).toString("base64url")
}

export function decodeCursor<Position>(
  schema: z.ZodType<Position>,
  cursor: string | null | undefined,
): Position | null {
  if (!cursor) return null
  try {
    return schema.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()))
  } catch {
    throw new UsageError("invalid_data", "cursor: is not the nextCursor of an earlier page of this list")
  }
}

/** Cuts rows, read with one more than `limit`, into a page and the cursor of the next. */
export function pageOf<Row>(
  rows: Row[],
  limit: number,
  position: (last: Row) => unknown[],
): { rows: Row[]; nextCursor: string | null } {
  return {
    rows: rows.slice(0, limit),
    nextCursor: rows.length > limit ? encodeCursor(position(rows[limit - 1])) : null,
  }
}
