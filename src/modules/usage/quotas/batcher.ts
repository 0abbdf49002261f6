const MOST_IN_A_BATCH = 1_000

type Waiting<Request, Answer> = {
  request: Request
  resolve(answer: Answer): void
  reject(error: unknown): void
}

/** Calls that arrive while a batch runs share the next one. An `Error` among the answers fails only its own call. */
export class Batcher<Request, Answer> {
  private waiting: Waiting<Request, Answer>[] = []
  private busy = false

  constructor(private readonly run: (requests: Request[]) => Promise<(Answer | Error)[]>) {}

  ask(request: Request): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ request, resolve, reject })
      this.startSoon()
    })
  }

  private startSoon(): void {
    if (this.busy || this.waiting.length === 0) return
    this.busy = true
    setImmediate(() => void this.runBatch())
  }

  private async runBatch(): Promise<void> {
    const batch = this.waiting.splice(0, MOST_IN_A_BATCH)
    try {
      const answers = await this.run(batch.map(({ request }) => request))
      answers.forEach((answer, index) =>
        answer instanceof Error ? batch[index].reject(answer) : batch[index].resolve(answer),
      )
    } catch (error) {
      for (const { reject } of batch) reject(error)
    }
    this.busy = false
    this.startSoon()
  }
}
