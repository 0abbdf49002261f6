import { hash } from "node:crypto"

/** A stream of choices that depends on its seed alone. */
export class Random {
  private drawn = 0

  constructor(private readonly seed: string) {}

  fraction(): number {
    return parseInt(hash("sha256", `${this.seed}/${this.drawn++}`).slice(0, 8), 16) / 2 ** 32
  }

  below(limit: number): number {
    return Math.floor(this.fraction() * limit)
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const left = [...items]
    return items.map(() => left.splice(this.below(left.length), 1)[0])
  }
}
