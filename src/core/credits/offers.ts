import { z } from "zod"
import { instant } from "../output"
import type { Window } from "../time"

const money = z.int().nonnegative()

/** A credit as one period sees it. */
export const Offer = z.strictObject({
  creditId: z.string(),
  amount: money.describe("What the period may draw: the credit, less what other periods drew."),
  effectiveAt: instant,
  expiresAt: instant.nullable(),
  paid: z.boolean(),
  voids: z
    .array(z.strictObject({ at: instant, amount: money }))
    .describe("Each lowers `amount` from then on."),
})
export type Offer = z.infer<typeof Offer>

export const CreditInputs = z.strictObject({
  offers: z.array(Offer).describe("The oldest first."),
  cuts: z
    .array(z.strictObject({ at: instant, cost: money }))
    .describe("Wherever an offer starts, ends or is voided: the period's cost up to then."),
})
export type CreditInputs = z.infer<typeof CreditInputs>

/** The instants inside `window` at which the offers change, in order. */
export function cutsOf(window: Window, offers: Offer[]): number[] {
  const edges = offers
    .flatMap(({ effectiveAt, expiresAt, voids }) => [effectiveAt, expiresAt ?? [], voids.map(({ at }) => at)])
    .flat()
    .map((edge) => Date.parse(edge))
  return [...new Set(edges)].filter((at) => at > window.from && at < window.to).sort((a, b) => a - b)
}

/** The stretches into which `cuts` divide `window`. */
export function stretchesOf(window: Window, cuts: number[]): Window[] {
  return [window.from, ...cuts].map((from, index) => ({ from, to: cuts[index] ?? window.to }))
}
