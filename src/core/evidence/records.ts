import { z } from "zod"
import { UsageError } from "../errors"
import { EVIDENCE_FORMAT } from "./format"
import type { EvidenceRecord } from "./format"
import * as input from "../input"
import { isPlainObject } from "../json"
import { Inputs } from "../rating/inputs"
import { LINE_TYPES } from "../rating/rating"
import { FrozenTerms } from "../rating/terms"

// Digests cover values, not their spelling. So each value has one spelling here, or it could change unseen.
const instant = z.iso.datetime({
  precision: 3,
  error: 'must be an instant such as "2026-08-18T09:15:00.000Z"',
})
const text = z
  .string()
  .min(1)
  .refine((value) => value.isWellFormed(), "holds a lone surrogate")
const count = z.int().nonnegative()

const opening = z.strictObject({ key: input.eventKey, quantity: z.int(), occurredAt: instant })

const version = z.literal([1, 2], "is neither 1 nor 2: a later medusa-usage may read this file")

/** Only what is needed to compute a result again: the rest is compared with the outcome. */
export const resultSchema = z
  .looseObject({
    version,
    subject: text,
    from: instant,
    to: instant,
    closedAt: instant,
    terms: FrozenTerms,
    inputs: Inputs.optional(),
    lines: z.array(z.looseObject({ type: z.enum(LINE_TYPES), opening: opening.nullish() })),
  })
  .refine((result) => (result.version === 2) === (result.inputs !== undefined), {
    path: ["inputs"],
    error: "belongs in every result of version 2, and in no other",
  })

const recordSchema = z.discriminatedUnion(
  "type",
  [
    z.strictObject({
      type: z.literal("header"),
      format: z.literal(EVIDENCE_FORMAT),
      version,
      periodId: text,
    }),
    z.strictObject({
      type: z.literal("result"),
      result: resultSchema,
      hours: z.array(z.record(z.string(), z.string())),
    }),
    z.strictObject({
      type: z.literal("event"),
      key: input.eventKey,
      meter: text,
      quantity: z.int(),
      occurredAt: instant,
      source: text.nullable(),
      properties: z.custom(
        (value) => value === null || (isPlainObject(value) && Object.keys(value).length > 0),
        "must be null or an object with a property",
      ),
      revision: count,
    }),
    z.strictObject({ type: z.literal("end"), results: count, events: count }),
  ],
  "is not a header, a result, an event or the end",
)

function tokensOf(json: string): string | undefined {
  return json
    .match(/"[^"\\]*(?:\\.[^"\\]*)*"|[^\s,:{}[\]"]+/g)
    ?.sort()
    .join()
}

/** Throws a SyntaxError for a line that is not JSON, and a UsageError for one that is no record. */
export function parseRecord(line: string): EvidenceRecord {
  const record: unknown = JSON.parse(line)
  input.parse(recordSchema, record)
  // JSON.parse hides all but the last of a repeated field, and digits beyond a double's.
  const read = JSON.stringify(record)
  if (read !== line && tokensOf(read) !== tokensOf(line)) {
    throw new UsageError("invalid_data", "a field is repeated, or a value is not spelled as it was exported")
  }
  return record as EvidenceRecord
}
