import { StatusBadge } from "@medusajs/ui"
import type { ReactNode } from "react"
import type { ListedPeriod, Period } from "../../../contracts/periods"
import type { Span } from "../../lib/time"
import { useWords } from "../../lib/words"
import type { Words } from "../../lib/words"

const COLORS = { erased: "grey", late: "orange", closed: "green", due: "purple", open: "blue" } as const

function statusOf(period: Period): keyof typeof COLORS {
  if (period.erased) return "erased"
  if (period.closedAt) return period.hasLateUsage ? "late" : "closed"
  return Date.parse(period.closableAt) <= Date.now() ? "due" : "open"
}

export const spanOf = (period: Period): Span => ({ from: period.startsAt, to: period.endsAt })

export function resultName(t: Words["t"], { revision }: { revision: number }): string {
  if (revision > 0) return t("period.adjustment", { revision })
  return t(revision === 0 ? "period.result" : "period.inAdvance")
}

export function PeriodStatus({ period }: { period: Period }): ReactNode {
  const status = statusOf(period)
  return (
    <StatusBadge color={COLORS[status]} className="whitespace-nowrap">
      {useWords().t(`status.${status}`)}
    </StatusBadge>
  )
}

const INVOICED_COLORS = { all: "green", some: "orange", none: "grey" } as const

export function InvoiceStatus({ period: { invoiced } }: { period: ListedPeriod }): ReactNode {
  const { t } = useWords()
  return (
    invoiced && (
      <StatusBadge color={INVOICED_COLORS[invoiced]} className="whitespace-nowrap">
        {t(`invoice.status.${invoiced}`)}
      </StatusBadge>
    )
  )
}
