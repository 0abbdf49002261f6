import { UsageError } from "../../../core/errors"

type Read<Answer> = { answer: Promise<Answer>; callers: number; abandoned: AbortController }

/**
 * Runs one read at a time for each key, so that no customer takes more than one connection. Calls that come
 * meanwhile share the next read, which starts after all of them and so is current for each.
 */
export class SharedReads<Answer> {
  private readonly last = new Map<string, Promise<unknown>>()
  private readonly waiting = new Map<string, Read<Answer>>()

  constructor(private readonly read: (key: string, signal: AbortSignal) => Promise<Answer>) {}

  /** A read is cancelled once the signals of all its callers have aborted. */
  async get(key: string, signal?: AbortSignal): Promise<Answer> {
    const read = this.waiting.get(key) ?? this.enqueue(key)
    read.callers++
    const leave = (): void => {
      if (--read.callers > 0) return
      if (this.waiting.get(key) === read) this.waiting.delete(key)
      read.abandoned.abort(new UsageError("unavailable", "The read was cancelled by its caller."))
    }
    if (signal?.aborted) leave()
    signal?.addEventListener("abort", leave)
    try {
      return structuredClone(await read.answer)
    } finally {
      signal?.removeEventListener("abort", leave)
    }
  }

  private enqueue(key: string): Read<Answer> {
    const abandoned = new AbortController()
    const answer = Promise.resolve(this.last.get(key)).then(() => {
      abandoned.signal.throwIfAborted()
      this.waiting.delete(key)
      return this.read(key, abandoned.signal)
    })
    const ended: Promise<unknown> = answer
      .catch(() => {})
      .then(() => this.last.get(key) === ended && this.last.delete(key))
    this.last.set(key, ended)
    const read = { answer, callers: 0, abandoned }
    this.waiting.set(key, read)
    return read
  }
}
