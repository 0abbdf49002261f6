import { z } from "zod"
import * as input from "../core/input"

export const moveMeterSchema = input.inputObject({ meter: input.name, to: input.name })
export type MoveMeterInput = z.input<typeof moveMeterSchema>

export const MoveProgress = z.object({
  meter: z.string(),
  to: z.string(),
  done: z.boolean().describe("Every subject's digest is equal in both sinks, and the meter lives in `to`."),
  subjectsChecked: z.int(),
  subjects: z.int(),
  eventsCopied: z.int(),
})
export type MoveProgress = z.infer<typeof MoveProgress>
