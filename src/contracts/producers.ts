import { z } from "zod"
import * as input from "../core/input"
import { instant, nextCursor } from "../core/output"
import { pageFields } from "./paging"

export const PRODUCER_KEY_PREFIX = "uk_"

export const ProducerAbility = z.enum(["record", "decide"], 'must be "record" or "decide"')
export type ProducerAbility = z.infer<typeof ProducerAbility>

export const createProducerKeySchema = input.inputObject({
  title: input.name,
  can: z.array(ProducerAbility, "must be an array").min(1, 'must hold "record", "decide" or both'),
  meters: z
    .array(input.name, "must be an array")
    .min(1, "must name a meter, or be left out")
    .max(1_000)
    .nullish(),
})
export type CreateProducerKeyInput = z.input<typeof createProducerKeySchema>

export const ProducerKey = z.object({
  id: z.string(),
  title: z.string(),
  redacted: z.string().describe("The first and last characters of the token."),
  can: z.array(ProducerAbility),
  meters: z
    .array(z.string())
    .nullable()
    .describe("The only meters that it may use. Null allows all but those on which an event sets a level."),
  createdAt: instant,
  revokedAt: instant.nullable(),
})
export type ProducerKey = z.infer<typeof ProducerKey>

export const NewProducerKey = ProducerKey.extend({ token: z.string().describe("It is never shown again.") })
export type NewProducerKey = z.infer<typeof NewProducerKey>

export const listProducerKeysSchema = input.inputObject(pageFields)
export type ListProducerKeysInput = z.input<typeof listProducerKeysSchema>

export const ProducerKeyPage = z.object({ producerKeys: z.array(ProducerKey), nextCursor })
export type ProducerKeyPage = z.infer<typeof ProducerKeyPage>

export const revokeProducerKeySchema = input.inputObject({ id: input.name })
export type RevokeProducerKeyInput = z.input<typeof revokeProducerKeySchema>
