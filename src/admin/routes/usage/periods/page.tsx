import { defineRouteConfig } from "@medusajs/admin-sdk"
import type { ReactNode } from "react"
import type { PeriodPage } from "../../../../contracts/periods"
import { Choice, RemovableFilter, Search } from "../../../components/common/controls"
import { List } from "../../../components/common/list"
import { usePages } from "../../../components/common/pages"
import { Empty, Label, Loaded, Section } from "../../../components/common/section"
import { SubjectLabel, SubjectName } from "../../../components/common/subject-name"
import { InvoiceStatus, PeriodStatus, spanOf } from "../../../components/period/status"
import { periodUrl, useFilters } from "../../../lib/url"
import { useWords } from "../../../lib/words"

const UNINVOICED = "uninvoiced"

const PeriodsPage = (): ReactNode => {
  const { t, span, money } = useWords()
  const [{ subject, q, status }, setFilters] = useFilters()
  const byStatus = status === UNINVOICED ? { invoiced: "false" } : { status }
  const { page, pager } = usePages<PeriodPage>("/periods", { subject, q, ...byStatus, limit: 20 })
  const amount = (total: number | null, currency: string | null): string =>
    total !== null && currency ? money(total, currency) : "–"
  const filters = (
    <>
      <Choice
        label={t("periods.status")}
        value={status}
        onChange={(value) => setFilters({ status: value })}
        options={[
          ["", t("periods.all")],
          ["open", t("status.open")],
          ["due", t("status.due")],
          ["closed", t("status.closed")],
          ["late", t("status.late")],
          [UNINVOICED, t("invoice.notInvoiced")],
        ]}
      />
      {subject ? (
        <RemovableFilter onRemove={() => setFilters({ subject: undefined })}>
          <SubjectName subject={subject} />
        </RemovableFilter>
      ) : (
        <Search name="q" label={t("subjects.search")} />
      )}
    </>
  )
  return (
    <Section level="h1" title={t("periods.title")} actions={filters}>
      <Loaded query={page}>
        {({ periods }) =>
          periods.length === 0 ? (
            subject || q || status ? (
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
                { title: t("common.subject"), cell: (period) => <SubjectLabel subject={period.subject} /> },
                { title: t("common.plan"), cell: (period) => period.plan ?? "–" },
                {
                  title: t("periods.status"),
                  cell: (period) => (
                    <div className="flex flex-wrap gap-1 max-md:justify-end">
                      <PeriodStatus period={period} />
                      <InvoiceStatus period={period} />
                    </div>
                  ),
                },
                {
                  title: t("period.billed"),
                  numeric: true,
                  cell: ({ total, currency }) => amount(total, currency),
                },
                {
                  title: t("invoice.notInvoiced"),
                  numeric: true,
                  cell: ({ uninvoicedTotal, currency }) => amount(uninvoicedTotal, currency),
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

export const config = defineRouteConfig({ label: "periods.title", translationNs: "usage", rank: 3 })

export const handle = { breadcrumb: (): ReactNode => <Label name="periods.title" /> }

export default PeriodsPage
