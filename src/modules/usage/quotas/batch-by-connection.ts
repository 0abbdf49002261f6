import type { KeyedEvent } from "../../../core/events/event"
import type { Context } from "../context"
import { bytesOf, WaitingBytes } from "../context/memory"
import { SubjectsBusy, whenFree } from "../database/busy"
import type { Transactions } from "../database/sql"
import { Batcher } from "./batcher"

export type Batched<Request, Answer> = (request: Request, writes: KeyedEvent[]) => Promise<Answer>

/** Calls whose events the log gives a connection of their own are batched apart, so that they delay no others. */
export function batchByConnection<Request, Answer>(
  { database, log }: Context,
  run: (connection: Transactions, requests: Request[]) => Promise<(Answer | Error)[]>,
): Batched<Request, Answer> {
  const batchers = new Map<Transactions, Batcher<Request, Answer>>()
  const heldUp = new WaitingBytes()
  return (request, writes) => {
    const connection = log.connectionFor?.(writes) ?? database.decisions
    if (!batchers.has(connection))
      batchers.set(connection, new Batcher((requests) => run(connection, requests)))
    const bytes = bytesOf(writes)
    const ask = (): Promise<Answer> => batchers.get(connection)!.ask(request, bytes)
    return ask().catch(async (error) => {
      if (!(error instanceof SubjectsBusy)) throw error
      using _room = heldUp.hold(bytes)
      return await whenFree(ask)
    })
  }
}
