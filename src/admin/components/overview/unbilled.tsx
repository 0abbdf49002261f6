import { StatusBadge } from "@medusajs/ui"
import { Fragment } from "react"
import type { ReactNode } from "react"
import type { UnbilledUsage, UsageOverview } from "../../../contracts/overview"
import { useSettings } from "../../lib/api"
import { subjectUrl } from "../../lib/url"
import { useWords } from "../../lib/words"
import { List } from "../common/list"
import { Empty, Section, TextLink } from "../common/section"
import { SubjectName } from "../common/subject-name"

export function Unbilled({
  overview: { unbilled, from, to, surveyedAt },
}: {
  overview: UsageOverview
}): ReactNode {
  const { t, number, moment } = useWords()
  const settings = useSettings().data
  // A shop that only meters has nothing to be warned of.
  if (!surveyedAt || !settings || (settings.plans.length === 0 && !settings.hasDefaultTerms)) return null

  const subjectsOf = ({ meter, subjects, subjectCount }: UnbilledUsage): ReactNode => (
    <span className="[overflow-wrap:anywhere]">
      {subjects.map((subject, index) => (
        <Fragment key={subject}>
          {index > 0 && ", "}
          <TextLink to={subjectUrl(subject, { meter, from, to })}>
            <SubjectName subject={subject} />
          </TextLink>
        </Fragment>
      ))}
      {subjectCount > subjects.length && ` +${number(subjectCount - subjects.length)}`}
    </span>
  )
  return (
    <Section title={t("unbilled.title")} hint={t("unbilled.hint", { time: moment(surveyedAt) })}>
      {unbilled.length === 0 ? (
        <Empty title={t("unbilled.empty")} />
      ) : (
        <List
          rows={unbilled}
          columns={[
            { title: t("common.meter"), cell: (row) => row.meter },
            {
              title: t("unbilled.reason"),
              cell: (row) => (
                <StatusBadge color="orange" className="whitespace-nowrap">
                  {t(`unbilled.${row.reason}`)}
                </StatusBadge>
              ),
            },
            { title: t("subjects.title"), cell: subjectsOf },
            { title: t("events.title"), numeric: true, cell: (row) => number(row.eventCount) },
          ]}
        />
      )}
    </Section>
  )
}
