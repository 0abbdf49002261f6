import { databaseNow } from "./locks"
import type { Sql } from "./sql"

/** How fast two machines' clocks may drift apart. An old reading is trusted that much less. */
const DRIFT = 1e-4
/** A reading that is no more uncertain than this needs no second one. */
const PRECISE_MS = 5
const MOST_READINGS = 3
/** A larger step between this machine's two clocks may mean that it slept, which stops the monotonic one. */
const JUMP_MS = 1_000

const wallOffset = (): number => Date.now() - performance.now()

/**
 * The database's clock, without a round trip. Periods and erasures are cut on that clock, so events are dated on it.
 * It errs on the early side: an event is never dated after a statement that is sent once its call has returned.
 */
export class DatabaseClock {
  /** The database's time less `performance.now()`. Until it has answered, this machine's clock stands in. */
  private offset = wallOffset()
  private readAt = performance.now()
  private wallOffset = this.offset
  private reading: Promise<void> | null = null

  constructor(private readonly sql: Sql) {}

  now(): number {
    return Math.floor(performance.now() + this.offset)
  }

  /** Then `now` should not be trusted before the next `read`. */
  get mayHaveSlept(): boolean {
    return wallOffset() - this.wallOffset > JUMP_MS
  }

  /** Takes note of an instant that the database has given, so that no later event is dated before it. */
  saw(instant: number): void {
    this.offset = Math.max(this.offset, instant - performance.now())
  }

  read(): Promise<void> {
    return (this.reading ??= this.readUntilPrecise().finally(() => {
      this.reading = null
      this.wallOffset = wallOffset()
    }))
  }

  private async readUntilPrecise(): Promise<void> {
    for (let readings = 0; readings < MOST_READINGS; readings++) {
      const sentAt = performance.now()
      const instant = await databaseNow(this.sql)
      const answeredAt = performance.now()
      // The database read its clock at some moment between the two, and rounded down.
      const [least, most] = [instant - answeredAt, instant + 1 - sentAt]
      const known = this.offset - DRIFT * (answeredAt - this.readAt)
      this.offset = known > least && known < most ? known : least
      this.readAt = answeredAt
      if (most - this.offset <= PRECISE_MS) return
    }
  }
}
