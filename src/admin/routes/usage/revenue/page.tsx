import { defineRouteConfig } from "@medusajs/admin-sdk"
import type { ReactNode } from "react"
import type { CreditMovements, Revenue, RevenueRow } from "../../../../contracts/finance"
import { MonthStepper } from "../../../components/common/controls"
import { List } from "../../../components/common/list"
import { Empty, Label, Loaded, Section, TextLink } from "../../../components/common/section"
import { useSettings, useUsage } from "../../../lib/api"
import { useQuantity } from "../../../lib/quantities"
import { billsUrl, planUrl, useMonth } from "../../../lib/url"
import { useWords } from "../../../lib/words"

const MOVEMENTS = ["granted", "drawn", "expired", "voided", "outstanding"] as const

const byPlanThenAmount = (left: RevenueRow, right: RevenueRow): number =>
  (left.plan ?? "").localeCompare(right.plan ?? "") || right.amount - left.amount

function Billed({ revenue: { rows }, currency }: { revenue: Revenue; currency: string }): ReactNode {
  const { t, money } = useWords()
  const written = useQuantity()
  return (
    <Section title={t("revenue.billedIn", { currency: currency.toUpperCase() })}>
      <List
        rows={rows.filter((row) => row.currency === currency).toSorted(byPlanThenAmount)}
        columns={[
          {
            title: t("common.plan"),
            cell: ({ plan }) => (plan ? <TextLink to={planUrl(plan)}>{plan}</TextLink> : t("period.byHand")),
          },
          { title: t("lines.line"), cell: ({ type, meter }) => meter ?? t(`lines.${type}`) },
          {
            title: t("common.quantity"),
            numeric: true,
            cell: ({ meter, quantity }) => meter && quantity && written(meter, quantity),
          },
          { title: t("common.amount"), numeric: true, cell: ({ amount }) => money(amount, currency) },
        ]}
      />
    </Section>
  )
}

function Credits({ credits }: { credits: CreditMovements[] }): ReactNode {
  const { t, money } = useWords()
  return (
    <Section title={t("credits.title")} hint={t("revenue.creditsHint")}>
      <List
        rows={credits}
        columns={[
          { title: t("common.currency"), cell: ({ currency }) => currency.toUpperCase() },
          ...MOVEMENTS.map((key) => ({
            title: t(`credits.${key}`),
            numeric: true,
            cell: (row: CreditMovements) => money(row[key], row.currency),
          })),
        ]}
      />
    </Section>
  )
}

const RevenuePage = (): ReactNode => {
  const { t, money } = useWords()
  const month = useMonth()
  const query = useUsage<Revenue>("/revenue", { month: month.name })
  const settings = useSettings()
  const revenue = settings.data && query.data
  return (
    <div className="flex flex-col gap-3">
      <Section
        level="h1"
        title={t("revenue.title")}
        hint={t("revenue.hint")}
        actions={<MonthStepper span={month.span} onChange={month.choose} />}
      >
        <Loaded query={query} needs={[settings]}>
          {({ totals }) =>
            totals.length === 0 ? (
              <Empty title={t("revenue.empty")} />
            ) : (
              <div className="flex flex-wrap items-baseline gap-x-8 gap-y-2 px-6 py-4">
                {totals.map(({ currency, amount }) => (
                  <span key={currency} className="text-2xl font-medium tabular-nums">
                    {money(amount, currency)}
                  </span>
                ))}
                <span className="txt-compact-small ml-auto">
                  <TextLink to={billsUrl({ month: month.name })}>{t("revenue.bills")}</TextLink>
                </span>
              </div>
            )
          }
        </Loaded>
      </Section>
      {revenue?.totals.map(({ currency }) => (
        <Billed key={currency} revenue={revenue} currency={currency} />
      ))}
      {revenue && revenue.credits.length > 0 && <Credits credits={revenue.credits} />}
    </div>
  )
}

export const config = defineRouteConfig({ label: "revenue.title", translationNs: "usage", rank: 5 })

export const handle = { breadcrumb: (): ReactNode => <Label name="revenue.title" /> }

export default RevenuePage
