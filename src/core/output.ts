import { z } from "zod"

// The fields that answers share. Answers are described by their schemas, and never validated.

export const instant = z.string().meta({ format: "date-time" })
export const jsonObject = z.record(z.string(), z.unknown())
export const nextCursor = z.string().nullable()
