import type { ReactNode } from "react"
import { Navigate } from "react-router-dom"
import type { SubjectOverview } from "../../../../../contracts/periods"
import { Columns, Empty, Loaded, Loading, Section } from "../../../../components/common/section"
import { CustomerLink, SubjectName } from "../../../../components/common/subject-name"
import { spanOf } from "../../../../components/period/status"
import { SubjectActions } from "../../../../components/subject/actions"
import { Credits } from "../../../../components/subject/credits"
import { Events } from "../../../../components/subject/events"
import { RecentPeriods } from "../../../../components/subject/periods"
import { Standing } from "../../../../components/subject/standing"
import { UsageChart } from "../../../../components/subject/usage-chart"
import { useListedSubject, useSettings, useUsage } from "../../../../lib/api"
import { useSubjectName } from "../../../../lib/customers"
import { isInstant, iso, monthOf } from "../../../../lib/time"
import type { Span } from "../../../../lib/time"
import { useFilters } from "../../../../lib/url"
import type { Filters } from "../../../../lib/url"
import { useWords } from "../../../../lib/words"

function chosenSpan({ from, to }: Filters): Span | null {
  if (!isInstant(from) || !isInstant(to) || Date.parse(from) >= Date.parse(to)) return null
  return { from: iso(Date.parse(from)), to: iso(Date.parse(to)) }
}

function SubjectView({ subject }: { subject: string }): ReactNode {
  const { t } = useWords()
  const [filters] = useFilters()
  const standing = useUsage<SubjectOverview>("/subject", { subject })
  const settings = useSettings()
  const listed = useListedSubject(subject)
  const name = useSubjectName(subject)

  const meters = listed.data?.meters ?? []
  const meter = filters.meter || meters[0]
  const period = standing.data?.period
  const span = chosenSpan(filters) ?? (period ? spanOf(period) : monthOf(Date.now()))
  const selection = {
    subject,
    meter,
    ...span,
    properties: filters.properties || undefined,
    except: filters.except || undefined,
  }
  const ready = meter && standing.isFetched
  return (
    <Columns
      main={
        <>
          <Section
            level="h1"
            title={name}
            hint={name !== subject && <CustomerLink subject={subject} />}
            actions={standing.data && settings.data && <SubjectActions overview={standing.data} />}
          >
            {!ready && (
              <Loaded query={listed}>
                {() =>
                  meter ? <Loading /> : <Empty title={t("subject.empty")} hint={t("subject.emptyHint")} />
                }
              </Loaded>
            )}
          </Section>
          {ready && <UsageChart selection={selection} meters={[...new Set([...meters, meter])]} />}
          {ready && <Events selection={selection} />}
        </>
      }
      side={
        <>
          <Section title={t("subject.standing")}>
            <Loaded query={standing} needs={[settings]}>
              {(overview) => <Standing overview={overview} />}
            </Loaded>
          </Section>
          {standing.data?.balance && <Credits subject={subject} balance={standing.data.balance} />}
          <RecentPeriods subject={subject} />
        </>
      }
    />
  )
}

const SubjectDetailPage = (): ReactNode => {
  const subject = useFilters()[0].id?.trim()
  return subject ? <SubjectView key={subject} subject={subject} /> : <Navigate to="/usage/subjects" replace />
}

const Breadcrumb = (): ReactNode => <SubjectName subject={useFilters()[0].id ?? ""} />

export const handle = { breadcrumb: (): ReactNode => <Breadcrumb /> }

export default SubjectDetailPage
