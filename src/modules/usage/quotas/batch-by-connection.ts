import type { Context } from "../context"
import { whenFree } from "../database/busy"
import type { Transactions } from "../database/sql"
import type { OfMeter } from "../log/event-log"
import { Batcher } from "./batcher"

export type Batched<Request, Answer> = (request: Request, writes: OfMeter[]) => Promise<Answer>

/** Calls whose events the log gives a connection of their own are batched apart, so that they delay no others. */
export function batchByConnection<Request, Answer>(
  { database, log }: Context,
  run: (connection: Transactions, requests: Request[]) => Promise<(Answer | Error)[]>,
): Batched<Request, Answer> {
  const batchers = new Map<Transactions, Batcher<Request, Answer>>()
  return (request, writes) => {
    const connection = log.connectionFor?.(writes) ?? database.decisions
    if (!batchers.has(connection))
      batchers.set(connection, new Batcher((requests) => run(connection, requests)))
    return whenFree(() => batchers.get(connection)!.ask(request))
  }
}
