import type { ReactNode } from "react"
import { Link } from "react-router-dom"
import type { UsageOverview } from "../../../contracts/overview"
import { subjectUrl, useFilters } from "../../lib/url"
import { useQuantity } from "../../lib/quantities"
import { useWords } from "../../lib/words"
import { Choice } from "../common/controls"
import { Gauge } from "../common/figures"
import { Empty, Loading, Section } from "../common/section"
import { SubjectName } from "../common/subject-name"

export function TopSubjects({ overview }: { overview: UsageOverview }): ReactNode {
  const { t, moment } = useWords()
  const quantity = useQuantity()
  const [filters, setFilters] = useFilters()
  const { meters, from, to, surveyedAt, surveying } = overview
  const { meter, topSubjects } = meters.find((one) => one.meter === filters.meter) ?? meters[0]
  return (
    <Section
      title={t("overview.top")}
      actions={
        <Choice
          className="w-36"
          label={t("common.meter")}
          value={meter}
          options={meters.map((one) => [one.meter, one.meter])}
          onChange={(chosen) => setFilters({ meter: chosen })}
        />
      }
    >
      {topSubjects.length > 0 ? (
        <div className="py-2">
          {topSubjects.map(({ subject, total }) => (
            <Link
              key={subject}
              to={subjectUrl(subject, { meter, from, to })}
              className="hover:bg-ui-bg-base-hover txt-compact-small flex flex-col gap-y-1.5 px-6 py-2"
            >
              <span className="flex justify-between gap-x-4">
                <span className="truncate">
                  <SubjectName subject={subject} />
                </span>
                <span className="text-ui-fg-subtle shrink-0 tabular-nums">{quantity(meter, total)}</span>
              </span>
              <Gauge label={subject} share={Number(total) / Math.max(1, Number(topSubjects[0].total))} />
            </Link>
          ))}
        </div>
      ) : surveying ? (
        <Loading />
      ) : (
        <Empty title={t("overview.notRanked")} />
      )}
      {surveyedAt && (
        <div className="text-ui-fg-muted txt-compact-xsmall px-6 py-3">
          {t("overview.asOf", { time: moment(surveyedAt) })}
        </div>
      )}
    </Section>
  )
}
