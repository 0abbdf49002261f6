import type { Sql } from "../database/sql"
import { byOwner } from "./by-owner"
import type { LineGroup, LineTotal, SinkMeasure, UsageSink } from "./sink"

type Reader = Pick<UsageSink, "measure" | "measureLines" | "totalLines">
type Source = { fromRows: boolean }

/** The lines of one subject in one window, on any meters, as `lineSelections` gives them. */
type Bill = LineGroup

/**
 * The total of each line of each bill, as of now. In Postgres that is one statement, which may be part of a subject's
 * transaction, and a sum reads only the events that have come since the same bill was last asked for.
 */
export function totalBills(sql: Sql, log: Reader, bills: Bill[]): Promise<LineTotal[][]> {
  return byMeter(bills, (groups) => totalGroups(sql, log, groups))
}

/**
 * As `totalBills`, with each line's hashes, and only of the events below `before` if that is given. It reads a bill's
 * events once, however many lines it has.
 */
export function measureBills(
  sql: Sql,
  log: Reader,
  bills: Bill[],
  { before, fromRows }: Source & { before?: number },
): Promise<SinkMeasure[][]> {
  const bounded =
    before === undefined ? bills : bills.map((bill) => bill.map((line) => ({ ...line, before })))
  return byMeter(bounded, (groups) => measureGroups(sql, log, groups, { fromRows }))
}

/** Each line of such a meter has a level of its own, which only `measure` follows. */
const carries = ([line]: LineGroup): boolean => line.carry === true

/** These two ask any sink, also one that only has `measure`. */
export function totalGroups(sql: Sql, sink: Reader, groups: LineGroup[]): Promise<LineTotal[][]> {
  return byOwner(groups, carries, (carried, own): Promise<LineTotal[][]> =>
    sink.totalLines && !carried
      ? sink.totalLines(sql, own)
      : measureGroups(sql, sink, own, { fromRows: false }),
  )
}

export function measureGroups(
  sql: Sql,
  sink: Reader,
  groups: LineGroup[],
  source: Source,
): Promise<SinkMeasure[][]> {
  return byOwner(groups, carries, (carried, own) =>
    sink.measureLines && !carried
      ? sink.measureLines(sql, own, source)
      : measureEachLine(sql, sink, own, source),
  )
}

export async function measureEachLine(
  sql: Sql,
  sink: Pick<UsageSink, "measure">,
  groups: LineGroup[],
  source: Source,
): Promise<SinkMeasure[][]> {
  const measures = (await sink.measure(sql, groups.flat(), source)).values()
  return groups.map((group) => group.map(() => measures.next().value!))
}

async function byMeter<Answer>(
  bills: Bill[],
  ask: (groups: LineGroup[]) => Promise<Answer[][]>,
): Promise<Answer[][]> {
  const groups = bills.flatMap((bill) => [...Map.groupBy(bill, ({ meter }) => meter).values()])
  const answers = groups.length > 0 ? (await ask(groups)).flat() : []
  const byLine = new Map(groups.flat().map((line, index) => [line, answers[index]]))
  return bills.map((bill) => bill.map((line) => byLine.get(line)!))
}
