import { UsageError } from "../../../core/errors"
import { SUM } from "../../../core/events/selection"
import { canonicalJson } from "../../../core/json"
import { closingOf, levelTotal } from "../../../core/levels/level"
import type { LevelEvent, Stretch } from "../../../core/levels/level"
import { byOwner } from "./by-owner"
import { OPENING } from "./sink"
import type { BreakdownCell, BreakdownQuery, LevelCell, LevelQuery, SinkMeasure, SinkSelection } from "./sink"

/** What a sink can do without knowing how levels carry. Every sink's levels are worked out here, from its cells. */
export type PlainReads = {
  measure(selections: SinkSelection[]): Promise<SinkMeasure[]>
  levels(queries: LevelQuery[]): Promise<LevelCell[][]>
}

/** The most levels times buckets in one read. */
const MAX_CELLS = 1_000_000
const ATTEMPTS = 10

function refuseAbove(count: number): void {
  if (count <= MAX_CELLS) return
  throw new UsageError(
    "too_large",
    `This read follows more than ${MAX_CELLS} levels through their buckets. Name a subject, or use a longer interval.`,
  )
}

/** One subject's level, for one group. */
type Series = { first: LevelCell; buckets: Map<number, LevelCell>; level: LevelEvent | null }

const groupOf = ({ source, values }: LevelCell): string => canonicalJson([source, values])

function seriesOf(cells: LevelCell[]): Series[] {
  refuseAbove(cells.length)
  return [...Map.groupBy(cells, (cell) => `${cell.subject}\n${groupOf(cell)}`).values()].map((own) => {
    const buckets = new Map(own.map((cell) => [cell.bucket, cell]))
    return { first: own[0], buckets, level: buckets.get(OPENING)?.changes?.last ?? null }
  })
}

/** Takes each level through the next bucket. */
function advance(series: Series[], bucket: number): { stretches: Stretch[]; eventCount: number } {
  let eventCount = 0
  const stretches = series.map((one): Stretch => {
    const cell = one.buckets.get(bucket)
    const stretch = { opening: one.level, changes: cell?.changes ?? null }
    eventCount += cell?.eventCount ?? 0
    one.level = closingOf(stretch)
    return stretch
  })
  return { stretches, eventCount }
}

/** Levels and hashes are two reads. The second is kept to the events that the first saw, and both must agree. */
async function measureCarried(
  sink: PlainReads,
  selections: SinkSelection[],
  attempt = 1,
): Promise<SinkMeasure[]> {
  const cells = await sink.levels(
    selections.map((selection) => ({
      ...selection,
      edges: [selection.from, selection.to],
      byProperties: [],
      limit: MAX_CELLS + 1,
    })),
  )
  const measures = await sink.measure(
    selections.map(({ carry: _carry, ...selection }, index) => {
      const seen = cells[index].reduce((last, { lastSequence }) => Math.max(last, lastSequence), 0)
      return { ...selection, ...SUM, before: seen + 1 }
    }),
  )
  const windows = cells.map((own) => advance(seriesOf(own), 0))
  // Appends for different subjects may commit out of order, and an erasure may come between the two reads.
  if (windows.some(({ eventCount }, index) => eventCount !== measures[index].eventCount)) {
    if (attempt < ATTEMPTS) return measureCarried(sink, selections, attempt + 1)
    throw new UsageError("unavailable", "The meter's events kept changing while they were read. Try again.")
  }
  return windows.map(({ stretches }, index) => ({
    ...measures[index],
    ...levelTotal(selections[index], selections[index], stretches),
    openings: stretches.flatMap(({ opening }) => opening ?? []),
  }))
}

export function measureWithLevels(selections: SinkSelection[], sink: PlainReads): Promise<SinkMeasure[]> {
  return byOwner(
    selections,
    ({ carry }) => carry,
    (carries, own) => (carries ? measureCarried(sink, own) : sink.measure(own)),
  )
}

/** A bucket has a cell if it has events, or if a level other than zero is carried into it. */
export async function breakdownOfLevels(
  query: BreakdownQuery,
  levels: PlainReads["levels"],
): Promise<BreakdownCell[]> {
  const { edges, bySubject, limit } = query
  const [found] = await levels([{ ...query, limit: MAX_CELLS + 1 }])
  const all = seriesOf(found)
  refuseAbove(all.length * (edges.length - 1))
  const cells: BreakdownCell[] = []
  const groups = Map.groupBy(all, ({ first }) => `${bySubject ? first.subject : ""}\n${groupOf(first)}`)
  for (const series of groups.values()) {
    const { subject, source, values } = series[0].first
    for (let bucket = 0; bucket < edges.length - 1 && cells.length < limit; bucket++) {
      const { stretches, eventCount } = advance(series, bucket)
      if (eventCount === 0 && !stretches.some(({ opening }) => opening?.quantity)) continue
      const totals = levelTotal(query, { from: edges[bucket], to: edges[bucket + 1] }, stretches)
      cells.push({ bucket, subject: bySubject ? subject : null, source, values, eventCount, ...totals })
    }
  }
  return cells
}
