import type { ReactNode } from "react"
import { Bar, BarChart, CartesianGrid, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts"
import { useMeter } from "../../lib/api"
import { bucketsOf, HOUR_MS } from "../../lib/time"
import type { Span } from "../../lib/time"
import { useWords } from "../../lib/words"

const COLORS = ["blue", "purple", "orange", "green", "red", "neutral"].map(
  (name) => `var(--tag-${name}-icon)`,
)
export const MAX_SERIES = COLORS.length

const TICK = { fontSize: 11, fill: "var(--fg-muted)" }

/** `totals` is keyed by the start of each bucket. */
export type Series = { name: string; totals: Map<string, number | string> }

type ChartProps = {
  meter: string
  span: Span
  stepMs: number
  series: Series[]
  /** Only sums may be stacked. */
  stacked?: boolean
  height: number
  onSelect?: (bucket: Span, series: number) => void
}

function Swatch({ index, children }: { index: number; children: ReactNode }): ReactNode {
  return (
    <span className="flex min-w-0 items-center gap-x-1.5">
      <span className="size-2 shrink-0 rounded-sm" style={{ background: COLORS[index] }} />
      <span className="max-w-48 truncate">{children}</span>
    </span>
  )
}

export function Chart({
  meter,
  span,
  stepMs,
  series,
  stacked = true,
  height,
  onSelect,
}: ChartProps): ReactNode {
  const words = useWords()
  const { decimals } = useMeter(meter)
  const buckets = bucketsOf(span, stepMs)
  const details = (bucket: Span): ReactNode => (
    <div className="bg-ui-bg-component shadow-elevation-tooltip txt-compact-xsmall text-ui-fg-subtle rounded-lg px-3 py-2">
      <div className="text-ui-fg-base mb-1 font-medium">{words.span(bucket)}</div>
      {series.map(({ name, totals }, index) => (
        <div key={index} className="flex justify-between gap-x-4 tabular-nums">
          <Swatch index={index}>{name}</Swatch>
          {words.number(totals.get(bucket.from) ?? 0, decimals)}
        </div>
      ))}
    </div>
  )
  return (
    <div>
      <ResponsiveContainer height={height}>
        <BarChart
          data={buckets}
          stackOffset="sign"
          barGap={0}
          margin={{ top: 8, right: 4, bottom: 0, left: 0 }}
        >
          <CartesianGrid vertical={false} stroke="var(--border-base)" />
          <XAxis
            dataKey="from"
            tick={TICK}
            tickLine={false}
            axisLine={false}
            minTickGap={24}
            interval="equidistantPreserveStart"
            height={22}
            tickFormatter={stepMs === HOUR_MS ? words.hour : words.day}
          />
          <YAxis
            tick={TICK}
            tickLine={false}
            axisLine={false}
            width={56}
            tickCount={height < 160 ? 3 : 5}
            allowDecimals={false}
            tickFormatter={(value) => words.compact(value / 10 ** decimals)}
          />
          <Tooltip
            isAnimationActive={false}
            cursor={{ fill: "var(--bg-base-hover)" }}
            wrapperStyle={{ zIndex: 1 }}
            content={({ payload }) => payload?.[0] && details(payload[0].payload)}
          />
          {series.map(({ totals }, index) => (
            <Bar
              key={index}
              dataKey={(bucket: Span) => Number(totals.get(bucket.from) ?? 0)}
              stackId={stacked ? "all" : undefined}
              fill={COLORS[index]}
              maxBarSize={40}
              radius={series.length === 1 ? [2, 2, 0, 0] : 0}
              isAnimationActive={false}
              cursor={onSelect && "pointer"}
              onClick={(_, bucket) => onSelect?.(buckets[bucket], index)}
            />
          ))}
        </BarChart>
      </ResponsiveContainer>
      {series.length > 1 && (
        <div className="txt-compact-xsmall text-ui-fg-subtle mt-2 flex flex-wrap justify-center gap-x-4 gap-y-1">
          {series.map(({ name }, index) => (
            <Swatch key={index} index={index}>
              {name}
            </Swatch>
          ))}
        </div>
      )}
    </div>
  )
}
