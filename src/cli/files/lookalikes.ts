// Looking up every name would take a twelfth of a large import's time.
const MAX_CHECKS = 10_000

/** Points out names that people would take for one, such as "tokens" and "TOKENS". They are stored as they are. */
export class Lookalikes {
  private readonly seen = new Set<string>()
  private readonly byLook = new Map<string, string>()
  private checks = 0

  constructor(
    private readonly field: string,
    private readonly note: (message: string) => void,
  ) {}

  check(name: string): void {
    if (this.checks++ >= MAX_CHECKS || this.seen.has(name)) return
    this.seen.add(name)
    const look = name
      .normalize("NFKC")
      .toLowerCase()
      .replace(/\p{Cf}|\.$/gu, "")
    const other = this.byLook.get(look)
    if (other !== undefined) {
      this.note(`The ${this.field}s "${other}" and "${name}" look alike, but are counted apart.`)
    } else if (name !== name.normalize()) {
      this.note(
        `The ${this.field} "${name}" has accents as separate characters, and is counted apart from its usual spelling.`,
      )
    }
    this.byLook.set(look, other ?? name)
  }
}
