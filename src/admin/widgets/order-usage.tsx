import { defineWidgetConfig } from "@medusajs/admin-sdk"
import { Fragment } from "react"
import type { ReactNode } from "react"
import type { ResultPage } from "../../contracts/periods"
import { OrderPayment, OrderStatus } from "../components/bills/order"
import { usePages } from "../components/common/pages"
import { Loaded, Notice, Section, TextLink } from "../components/common/section"
import { Lines } from "../components/period/lines"
import { resultName } from "../components/period/status"
import { statusOf } from "../lib/api"
import { periodUrl } from "../lib/url"
import { useWords } from "../lib/words"

/** Shown only on an order that bills usage, or when that could not be found out. */
const OrderUsageWidget = ({ data: { id } }: { data: { id: string } }): ReactNode => {
  const { t, span } = useWords()
  const { page, pager } = usePages<ResultPage>("/results", { invoiceId: id, limit: 10 })
  const first = page.data?.results[0]
  if (!first && (!page.isError || statusOf(page.error) === 403)) return null
  return (
    <Section title={t("order.usage")} actions={first?.order && <OrderStatus order={first.order} />}>
      <Loaded query={page}>
        {({ results }) =>
          results.map((result) => (
            <Fragment key={result.id}>
              <Notice>
                {resultName(t, result)} · <TextLink to={periodUrl(result.periodId)}>{span(result)}</TextLink>
              </Notice>
              <Lines rated={result} />
            </Fragment>
          ))
        }
      </Loaded>
      {pager}
      {first?.order && <OrderPayment order={first.order} />}
    </Section>
  )
}

export const config = defineWidgetConfig({ zone: "order.details.after" })

export default OrderUsageWidget
