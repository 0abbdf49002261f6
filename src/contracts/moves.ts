import type { z } from "zod"
import * as input from "../core/input"

export const moveMeterSchema = input.inputObject({ meter: input.name, to: input.name })
export type MoveMeterInput = z.input<typeof moveMeterSchema>

export type MoveProgress = {
  meter: string
  to: string
  /** Every subject's digest is equal in both sinks, and the meter now lives in `to`. */
  done: boolean
  subjectsChecked: number
  subjects: number
  eventsCopied: number
}
