import type { ReactNode } from "react"
import { Link } from "react-router-dom"
import type { PeriodPage } from "../../../contracts/periods"
import { useUsage } from "../../lib/api"
import { periodsUrl, periodUrl } from "../../lib/url"
import { useWords } from "../../lib/words"
import { Empty, Loaded, Section, TextLink } from "../common/section"
import { InvoiceStatus, PeriodStatus, spanOf } from "../period/status"

export function RecentPeriods({ subject }: { subject: string }): ReactNode {
  const { t, span, money } = useWords()
  const page = useUsage<PeriodPage>("/periods", { subject, limit: 5 })
  const all = page.data?.nextCursor && (
    <span className="txt-compact-small">
      <TextLink to={periodsUrl(subject)}>{t("common.showAll")}</TextLink>
    </span>
  )
  return (
    <Section title={t("periods.title")} actions={all}>
      <Loaded query={page}>
        {({ periods }) =>
          periods.length === 0 ? (
            <Empty title={t("periods.empty")} />
          ) : (
            periods.map((period) => (
              <Link
                key={period.id}
                to={periodUrl(period.id)}
                className="hover:bg-ui-bg-base-hover txt-compact-small flex flex-wrap items-center gap-x-2 gap-y-1.5 px-6 py-3"
              >
                <span className="w-full">{span(spanOf(period))}</span>
                <PeriodStatus period={period} />
                <InvoiceStatus period={period} />
                {period.total !== null && period.currency && (
                  <span className="text-ui-fg-subtle ml-auto whitespace-nowrap tabular-nums">
                    {money(period.total, period.currency)}
                  </span>
                )}
              </Link>
            ))
          )
        }
      </Loaded>
    </Section>
  )
}
