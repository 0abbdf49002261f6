import { defineRouteConfig } from "@medusajs/admin-sdk"
import type { ReactNode } from "react"
import type { PeriodPage } from "../../../../contracts/periods"
import { Choice, Search } from "../../../components/common/controls"
import { List, usePages } from "../../../components/common/list"
import { Empty, Label, Loaded, Section } from "../../../components/common/section"
import { PeriodStatus, spanOf } from "../../../components/period/status"
import { periodUrl, useFilters } from "../../../lib/url"
import { useWords } from "../../../lib/words"

const UNINVOICED = "uninvoiced"

const PeriodsPage = (): ReactNode => {
  const { t, span, money } = useWords()
  const [{ subject, status }, setFilters] = useFilters()
  const byStatus = status === UNINVOICED ? { status: "closed", invoiced: "false" } : { status }
  const { page, pager } = usePages<PeriodPage>("/periods", { subject, ...byStatus, limit: 20 })
  const filters = (
    <>
      <Choice
        label={t("periods.status")}
        value={status}
        onChange={(value) => setFilters({ status: value })}
        options={[
          ["", t("periods.all")],
          ["open", t("status.open")],
          ["closed", t("status.closed")],
          [UNINVOICED, t("invoice.notInvoiced")],
        ]}
      />
      <Search name="subject" label={t("periods.search")} />
    </>
  )
  return (
    <Section level="h1" title={t("periods.title")} actions={filters}>
      <Loaded query={page}>
        {({ periods }) =>
          periods.length === 0 ? (
            subject || status ? (
              <Empty title={t("periods.noMatch")} />
            ) : (
              <Empty title={t("periods.empty")} hint={t("periods.emptyHint")} />
            )
          ) : (
            <List
              rows={periods}
              linkOf={({ id }) => periodUrl(id)}
              columns={[
                {
                  title: t("periods.one"),
                  cell: (period) => span(spanOf(period)),
                },
                { title: t("common.subject"), cell: (period) => period.subject },
                { title: t("common.plan"), cell: (period) => period.plan ?? "–" },
                { title: t("periods.status"), cell: (period) => <PeriodStatus period={period} /> },
                {
                  title: t("common.amount"),
                  numeric: true,
                  cell: ({ total, currency }) => (total !== null && currency ? money(total, currency) : "–"),
                },
              ]}
            />
          )
        }
      </Loaded>
      {pager}
    </Section>
  )
}

export const config = defineRouteConfig({ label: "periods.title", translationNs: "usage", rank: 2 })

export const handle = { breadcrumb: (): ReactNode => <Label name="periods.title" /> }

export default PeriodsPage
