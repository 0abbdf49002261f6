import { Badge, clx } from "@medusajs/ui"
import type { ReactNode } from "react"
import { useMeter } from "../../lib/api"
import { useWords, valueText } from "../../lib/words"

/** A meter's total with its unit, and what kind of total it is when it is not a sum. */
export function Total({
  meter,
  total,
  eventCount,
}: {
  meter: string
  total: number | string
  eventCount: number
}): ReactNode {
  const { t, number } = useWords()
  const { aggregation, unit, decimals } = useMeter(meter)
  return (
    <div className="flex flex-wrap items-baseline gap-x-2">
      <span className="text-ui-fg-base text-2xl font-medium tabular-nums [overflow-wrap:anywhere]">
        {number(total, decimals)}
      </span>
      <span className="text-ui-fg-subtle txt-compact-small">
        {[unit, aggregation !== "sum" && t(`aggregation.${aggregation}`)].filter(Boolean).join(", ")}
      </span>
      <span className="text-ui-fg-muted txt-compact-xsmall ml-auto">
        {t("common.events", { count: eventCount, events: number(eventCount) })}
      </span>
    </div>
  )
}

export function Gauge({
  label,
  share,
  tone = "bg-ui-tag-blue-icon",
}: {
  label: string
  share: number
  tone?: string
}): ReactNode {
  const percent = Math.min(100, Math.max(0, share * 100))
  return (
    <div
      role="meter"
      aria-label={label}
      aria-valuenow={Math.round(percent)}
      className="bg-ui-tag-neutral-bg h-1.5 overflow-hidden rounded-full"
    >
      <div className={clx("h-full rounded-full", tone)} style={{ width: `${percent}%` }} />
    </div>
  )
}

export function Properties({ of }: { of: object | null }): ReactNode {
  return Object.entries(of ?? {}).map(([name, value]) => (
    <Badge key={name} size="2xsmall" title={`${name}: ${valueText(value)}`} className="max-w-44">
      <span className="truncate">
        {name}: {valueText(value)}
      </span>
    </Badge>
  ))
}
