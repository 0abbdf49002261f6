import { BATCH_BYTES, WaitingBytes } from "../context/memory"

const MOST_IN_A_BATCH = 1_000

type Waiting<Request, Answer> = {
  request: Request
  bytes: number
  room: Disposable
  resolve(answer: Answer): void
  reject(error: unknown): void
}

/** Calls that arrive while a batch runs share the next one. An `Error` among the answers fails only its own call. */
export class Batcher<Request, Answer> {
  private waiting: Waiting<Request, Answer>[] = []
  private readonly room = new WaitingBytes()
  private busy = false

  constructor(private readonly run: (requests: Request[]) => Promise<(Answer | Error)[]>) {}

  /** `bytes` is the memory that the request's events take. While too much waits, it throws at once. */
  ask(request: Request, bytes = 0): Promise<Answer> {
    const room = this.room.hold(bytes)
    return new Promise((resolve, reject) => {
      this.waiting.push({ request, bytes, room, resolve, reject })
      this.startSoon()
    })
  }

  private startSoon(): void {
    if (this.busy || this.waiting.length === 0) return
    this.busy = true
    setImmediate(() => void this.runBatch())
  }

  private async runBatch(): Promise<void> {
    let calls = 0
    const most = Math.min(this.waiting.length, MOST_IN_A_BATCH)
    for (let bytes = 0; calls < most && bytes < BATCH_BYTES; calls++) bytes += this.waiting[calls].bytes
    const batch = this.waiting.splice(0, calls)
    try {
      const answers = await this.run(batch.map(({ request }) => request))
      answers.forEach((answer, index) =>
        answer instanceof Error ? batch[index].reject(answer) : batch[index].resolve(answer),
      )
    } catch (error) {
      for (const { reject } of batch) reject(error)
    }
    for (const { room } of batch) room[Symbol.dispose]()
    this.busy = false
    this.startSoon()
  }
}
