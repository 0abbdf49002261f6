import { defineRouteConfig } from "@medusajs/admin-sdk"
import { StatusBadge } from "@medusajs/ui"
import type { ReactNode } from "react"
import type { ListedResult, ResultPage } from "../../../../contracts/periods"
import { OrderStatus } from "../../../components/bills/order"
import { Choice, RemovableFilter } from "../../../components/common/controls"
import { List } from "../../../components/common/list"
import { usePages } from "../../../components/common/pages"
import { Empty, Label, Loaded, Section, TextLink } from "../../../components/common/section"
import { SubjectLabel, SubjectName } from "../../../components/common/subject-name"
import { resultName } from "../../../components/period/status"
import { orderUrl, periodUrl, useFilters, useMonth } from "../../../lib/url"
import { useWords } from "../../../lib/words"

function Payment({ result: { order, invoicedAt, invoiceId } }: { result: ListedResult }): ReactNode {
  const { t } = useWords()
  return (
    <div className="flex flex-wrap items-center gap-x-2 gap-y-1 max-md:justify-end">
      {order ? (
        <OrderStatus order={order} />
      ) : (
        <StatusBadge color={invoicedAt ? "green" : "grey"} className="whitespace-nowrap">
          {t(`invoice.status.${invoicedAt ? "all" : "none"}`)}
        </StatusBadge>
      )}
      {!order && invoiceId}
      {order?.placedAt && <TextLink to={orderUrl(order.id)}>{t("order.open")}</TextLink>}
      {order?.problem && (
        <span className="txt-compact-xsmall w-full">{t(`order.cause.${order.problem.cause}`)}</span>
      )}
    </div>
  )
}

const BillsPage = (): ReactNode => {
  const { t, span, money, moment } = useWords()
  const [{ subject, order, month, invoiced }, setFilters] = useFilters()
  const written = useMonth().span
  const { page, pager } = usePages<ResultPage>("/results", {
    subject,
    invoiceId: order,
    invoiced,
    ...(month && written),
    newestFirst: "true",
    limit: 20,
  })
  const removable = (name: string, text: ReactNode): ReactNode => (
    <RemovableFilter onRemove={() => setFilters({ [name]: undefined })}>{text}</RemovableFilter>
  )
  const filters = (
    <>
      {subject && removable("subject", <SubjectName subject={subject} />)}
      {order && removable("order", order)}
      {month && removable("month", span(written))}
      <Choice
        label={t("periods.status")}
        value={invoiced}
        onChange={(value) => setFilters({ invoiced: value })}
        options={[
          ["", t("bills.all")],
          ["false", t("invoice.notInvoiced")],
        ]}
      />
    </>
  )
  return (
    <Section level="h1" title={t("bills.title")} hint={t("bills.hint")} actions={filters}>
      <Loaded query={page}>
        {({ results }) =>
          results.length === 0 ? (
            <Empty title={t("bills.empty")} />
          ) : (
            <List
              rows={results}
              linkOf={({ periodId }) => periodUrl(periodId)}
              columns={[
                {
                  title: t("periods.one"),
                  cell: (result) => (
                    <>
                      {span(result)}
                      <span className="text-ui-fg-muted txt-compact-xsmall block">
                        {resultName(t, result)} · {moment(result.closedAt)}
                      </span>
                    </>
                  ),
                },
                { title: t("common.subject"), cell: (result) => <SubjectLabel subject={result.subject} /> },
                { title: t("bills.payment"), cell: (result) => <Payment result={result} /> },
                {
                  title: t("common.amount"),
                  numeric: true,
                  cell: ({ total, currency }) => money(total, currency),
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

export const config = defineRouteConfig({ label: "bills.title", translationNs: "usage", rank: 4 })

export const handle = { breadcrumb: (): ReactNode => <Label name="bills.title" /> }

export default BillsPage
