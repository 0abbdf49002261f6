import { Button } from "@medusajs/ui"
import type { ReactNode } from "react"
import type { Breakdown, BreakdownRow, EventPage } from "../../../contracts/reading"
import { get, useMeter, useSettings, useUsage } from "../../lib/api"
import type { Query } from "../../lib/api"
import { DAY_MS, HOUR_MS, slicesOf } from "../../lib/time"
import type { Span } from "../../lib/time"
import { useFilters } from "../../lib/url"
import type { Filters } from "../../lib/url"
import { useWords, valueText } from "../../lib/words"
import { Chart, MAX_SERIES } from "../common/chart"
import type { Series } from "../common/chart"
import { Choice, MonthStepper, RemovableFilter } from "../common/controls"
import { Total } from "../common/figures"
import { Empty, Loaded, Notice, Section } from "../common/section"

/** The events that the chart and the list below it show. `properties` and `except` are JSON. */
export type Selection = Span & {
  subject: string
  meter: string
  properties: string | undefined
  except: string | undefined
}

type Group = { value: unknown; rows: BreakdownRow[] }

/** Changes which events are shown, after which they no longer stand for the line of a bill that linked to them. */
function useSelect(): (change: Filters) => void {
  const [, setFilters] = useFilters()
  return (change) => setFilters({ ...change, billed: undefined, key: undefined })
}

const sizeOf = ({ rows }: Group): number => rows.reduce((sum, { total }) => sum + total, 0)

/** The largest first. */
function groupsOf(rows: BreakdownRow[]): Group[] {
  const groups = new Map<string, Group>()
  for (const row of rows) {
    const value = Object.values(row.group ?? {})[0] ?? null
    const key = JSON.stringify(value)
    if (!groups.has(key)) groups.set(key, { value, rows: [] })
    groups.get(key)!.rows.push(row)
  }
  return [...groups.values()].sort((left, right) => sizeOf(right) - sizeOf(left))
}

function seriesOf(name: string, rows: BreakdownRow[]): Series {
  const totals = new Map<string, number>()
  for (const { from, total } of rows) totals.set(from, (totals.get(from) ?? 0) + total)
  return { name, totals }
}

/** A split reads every event, so a busy subject's is read in slices, and no request holds the database for long. */
async function readChart({ groupBy, ...query }: Query, signal: AbortSignal): Promise<Breakdown> {
  const whole = await get<Breakdown>("/breakdown", query)
  if (!groupBy) return whole
  let rows: BreakdownRow[] = []
  for (const slice of slicesOf(whole.rows)) {
    signal.throwIfAborted()
    rows = rows.concat((await get<Breakdown>("/breakdown", { ...query, ...slice, groupBy })).rows)
  }
  return { rows }
}

function Bars({
  selection,
  stepMs,
  rows,
}: {
  selection: Selection
  stepMs: number
  rows: BreakdownRow[]
}): ReactNode {
  const { t } = useWords()
  const [{ split }] = useFilters()
  const select = useSelect()
  const isSum = useMeter(selection.meter).aggregation === "sum"
  const groups = groupsOf(rows)
  const named = groups.slice(0, isSum && groups.length > MAX_SERIES ? MAX_SERIES - 1 : MAX_SERIES)
  const series = named.map(({ value, rows }) =>
    seriesOf(!split ? selection.meter : value === null ? t("chart.unset") : valueText(value), rows),
  )
  const rest = groups.slice(named.length).flatMap((group) => group.rows)
  if (isSum && rest.length > 0) series.push(seriesOf(t("chart.other"), rest))

  const narrow = (bucket: Span, index: number): void => {
    const value = named[index]?.value ?? null
    const filter = split &&
      typeof value !== "object" && { ...JSON.parse(selection.properties ?? "{}"), [split]: value }
    select({ ...bucket, properties: filter ? JSON.stringify(filter) : selection.properties })
  }
  return (
    <div className="-ml-3">
      <Chart
        meter={selection.meter}
        span={selection}
        stepMs={stepMs}
        series={series}
        stacked={isSum}
        height={220}
        onSelect={narrow}
      />
      {!isSum && rest.length > 0 && (
        <p className="text-ui-fg-muted txt-compact-xsmall mt-1 text-center">{t("chart.largestOnly")}</p>
      )}
    </div>
  )
}

export function UsageChart({ selection, meters }: { selection: Selection; meters: string[] }): ReactNode {
  const { t, number } = useWords()
  const [filters, setFilters] = useFilters()
  const select = useSelect()
  const { split } = filters
  const { decimals } = useMeter(selection.meter)
  const billed = Number(filters.billed)
  const interval = Date.parse(selection.to) - Date.parse(selection.from) <= 2 * DAY_MS ? "hour" : "day"
  const settings = useSettings()
  const total = useUsage<Breakdown>("/breakdown", selection)
  const whole = total.data?.rows[0]
  const query = { ...selection, interval, groupBy: split && `properties.${split}` }
  const buckets = useUsage<Breakdown>("/breakdown", query, {
    queryFn: ({ signal }) => readChart(query, signal),
  })

  // Nothing lists a meter's properties, so those of its first events stand for them.
  const sample =
    useUsage<EventPage>("/events", { ...selection, except: undefined, limit: 100 }).data?.events ?? []
  const properties = new Set([
    ...sample.flatMap((event) => Object.keys(event.properties ?? {})),
    ...(split ? [split] : []),
  ])
  properties.delete("correction_of")

  return (
    <Section
      title={t("chart.title")}
      hint={t("chart.hint")}
      actions={
        <MonthStepper span={selection} onChange={(month) => select({ ...month, closedAt: undefined })} />
      }
    >
      <div className="flex flex-wrap items-center gap-2 px-6 py-3">
        <Choice
          label={t("common.meter")}
          value={selection.meter}
          options={meters.map((meter) => [meter, meter])}
          onChange={(meter) => select({ meter, split: undefined, properties: undefined, except: undefined })}
        />
        <Choice
          label={t("chart.split")}
          value={split}
          options={[
            ["", t("chart.noSplit")],
            ...[...properties].sort().map((name): [string, string] => [name, t("chart.splitBy", { name })]),
          ]}
          onChange={(name) => setFilters({ split: name })}
        />
        {selection.properties && (
          <RemovableFilter onRemove={() => select({ properties: undefined })}>
            {selection.properties}
          </RemovableFilter>
        )}
        {selection.except && (
          <RemovableFilter onRemove={() => select({ except: undefined })}>
            {t("chart.except", { filters: selection.except })}
          </RemovableFilter>
        )}
        {filters.from && (
          <Button
            size="small"
            variant="transparent"
            className="text-ui-fg-subtle ml-auto"
            onClick={() => select({ from: undefined, to: undefined, closedAt: undefined })}
          >
            {t("chart.reset")}
          </Button>
        )}
      </div>
      {whole && Number.isSafeInteger(billed) && billed !== whole.total && (
        <Notice>
          {t("chart.sinceBill", { billed: number(billed, decimals), total: number(whole.total, decimals) })}
        </Notice>
      )}
      <Loaded query={buckets} needs={[total, settings]}>
        {({ rows }) =>
          rows.length === 0 ? (
            <Empty title={t("chart.empty")} />
          ) : (
            <div className="flex flex-col gap-y-2 px-6 py-4">
              {whole && <Total meter={selection.meter} total={whole.total} eventCount={whole.eventCount} />}
              <Bars selection={selection} stepMs={interval === "hour" ? HOUR_MS : DAY_MS} rows={rows} />
            </div>
          )
        }
      </Loaded>
    </Section>
  )
}
