import { z } from "zod"
import type { CreditInputs, Offer } from "./offers"

export const CreditLine = z.object({
  type: z.literal("credit"),
  creditId: z.string(),
  paid: z.boolean().describe("The customer bought the credit."),
  amount: z.int().describe("Negative, unless an adjustment gives some back to the credit."),
})
export type CreditLine = z.infer<typeof CreditLine>

/** How a period's cost was met. `uncovered` is what no credit pays for. */
export type Drawn = { lines: CreditLine[]; uncovered: number }

type Source = { offer: Offer; from: number; to: number; drawn: number }

/** Soonest expiry first, then free before paid. The sort is stable, so the oldest wins a tie. */
function inOrderOfUse(offers: Offer[]): Source[] {
  return offers
    .map((offer) => ({
      offer,
      from: Date.parse(offer.effectiveAt),
      to: offer.expiresAt === null ? Number.MAX_SAFE_INTEGER : Date.parse(offer.expiresAt),
      drawn: 0,
    }))
    .sort((left, right) => left.to - right.to || Number(left.offer.paid) - Number(right.offer.paid))
}

function leftAt({ offer, drawn }: Source, instant: number): number {
  return offer.voids.reduce(
    (left, { at, amount }) => (Date.parse(at) <= instant ? left - amount : left),
    offer.amount - drawn,
  )
}

/**
 * Meets a period's `cost` from its offers, stretch by stretch. On a prepaid plan, what a stretch leaves uncovered
 * moves on to the next one.
 */
export function drawCredits({ offers, cuts }: CreditInputs, cost: number, prepaid: boolean): Drawn {
  const sources = inOrderOfUse(offers)
  const history: { source: Source; amount: number }[] = []
  let uncovered = 0

  const giveBack = (fall: number): void => {
    let rest = Math.max(0, fall - uncovered)
    uncovered = Math.max(0, uncovered - fall)
    while (rest > 0) {
      const latest = history.at(-1)!
      const amount = Math.min(rest, latest.amount)
      latest.source.drawn -= amount
      latest.amount -= amount
      rest -= amount
      if (latest.amount === 0) history.pop()
    }
  }

  const draw = (wanted: number, from: number, to: number): void => {
    for (const source of sources) {
      if (wanted === 0) return
      if (source.from >= to || source.to <= from) continue
      const amount = Math.min(wanted, leftAt(source, from))
      if (amount <= 0) continue
      history.push({ source, amount })
      source.drawn += amount
      uncovered -= amount
      wanted -= amount
    }
  }

  let before = { at: -Infinity, cost: 0 }
  const ends = [...cuts.map((cut) => ({ at: Date.parse(cut.at), cost: cut.cost })), { at: Infinity, cost }]
  for (const end of ends) {
    const rise = Math.max(0, end.cost - before.cost)
    giveBack(Math.max(0, before.cost - end.cost))
    uncovered += rise
    draw(prepaid ? uncovered : rise, before.at, end.at)
    before = end
  }

  const lines = sources
    .filter(({ drawn }) => drawn > 0)
    .map(({ offer: { creditId, paid }, drawn }): CreditLine => ({
      type: "credit",
      creditId,
      paid,
      amount: -drawn,
    }))
  return { lines, uncovered }
}
