/** A counting semaphore that serves its waiters in order. */
export class Slots {
  private readonly waiting = new Set<() => void>()

  constructor(private free: number) {}

  /** Rejects, and takes nothing, once `cancelled` does. */
  async take(cancelled: Promise<never>): Promise<void> {
    if (this.free > 0) {
      this.free--
      return
    }
    await new Promise<void>((resolve, reject) => {
      this.waiting.add(resolve)
      cancelled.catch((error: Error) => this.waiting.delete(resolve) && reject(error))
    })
  }

  release(): void {
    for (const next of this.waiting) {
      this.waiting.delete(next)
      return next()
    }
    this.free++
  }
}
