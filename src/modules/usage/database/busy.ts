import { setTimeout as sleep } from "node:timers/promises"

export const BUSY_RETRY_MS = 100

/** These subjects are locked for a long time, as by an erasure. Nothing was done, so it is safe to try again. */
export class SubjectsBusy extends Error {
  constructor(readonly subjects: Set<string>) {
    super("A subject is being erased or cleared.")
  }
}

/** Waits its turn without holding a connection, or any lock that others need. */
export async function whenFree<Result>(work: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await work()
    } catch (error) {
      if (!(error instanceof SubjectsBusy)) throw error
      await sleep(BUSY_RETRY_MS)
    }
  }
}

/** Runs `work` on the calls that name no busy subject. Each of the others gets the error as its answer. */
export async function aroundBusy<Call, Answer>(
  calls: Call[],
  namedBy: (call: Call) => { subject: string }[],
  work: (calls: Call[]) => Promise<Answer[]>,
): Promise<(Answer | SubjectsBusy)[]> {
  try {
    return await work(calls)
  } catch (error) {
    if (!(error instanceof SubjectsBusy)) throw error
    const isFree = (call: Call): boolean => !namedBy(call).some(({ subject }) => error.subjects.has(subject))
    const free = calls.filter(isFree)
    if (free.length === calls.length) throw error
    const answers = (free.length > 0 ? await aroundBusy(free, namedBy, work) : []).values()
    return calls.map((call) => (isFree(call) ? answers.next().value! : error))
  }
}
