import type { Context } from "../context"
import { isOutsidePostgres } from "../options"
import type { Sql } from "../log/sink"
import { Batcher } from "./batcher"

export type Lane = Pick<Sql, "transaction">

export type BatchedBySink<Request, Answer> = (
  request: Request,
  writes: { meter: string }[],
) => Promise<Answer>

/** Calls that write to another sink are batched apart, so that its outage neither delays nor degrades the rest. */
export function batchBySink<Request, Answer>(
  { database, options, sinks }: Context,
  run: (lane: Lane, requests: Request[]) => Promise<(Answer | Error)[]>,
): BatchedBySink<Request, Answer> {
  const onceOpen: Lane = {
    transaction: (work) => sinks.open(database.outside).then(() => database.outside.transaction(work)),
  }
  const [postgres, outside] = [database.decisions, onceOpen].map(
    (lane) => new Batcher<Request, Answer>((requests) => run(lane, requests)),
  )
  return (request, writes) =>
    (writes.some(({ meter }) => isOutsidePostgres(options, meter)) ? outside : postgres).ask(request)
}
