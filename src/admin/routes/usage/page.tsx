import { defineRouteConfig } from "@medusajs/admin-sdk"
import { ChartBar } from "@medusajs/icons"
import type { ReactNode } from "react"
import type { UsageOverview } from "../../../contracts/overview"
import { MonthStepper } from "../../components/common/controls"
import { Columns, Label, Loaded, Loading, Section } from "../../components/common/section"
import { Ingest, Problems } from "../../components/overview/ingest"
import { FirstEvent, Meters } from "../../components/overview/meters"
import { TopSubjects } from "../../components/overview/top-subjects"
import { Unbilled } from "../../components/overview/unbilled"
import { useSettings, useUsage } from "../../lib/api"
import { useMonth } from "../../lib/url"
import { useWords } from "../../lib/words"

const OverviewPage = (): ReactNode => {
  const { t } = useWords()
  const month = useMonth()
  const query = useUsage<UsageOverview>(
    "/overview",
    { month: month.name },
    { refetchInterval: ({ state }) => (state.data?.surveying ? 2_000 : 15_000) },
  )
  const settings = useSettings()
  const overview = settings.data && query.data?.meters.length ? query.data : null
  return (
    <Columns
      main={
        <>
          <Section
            level="h1"
            title={t("title")}
            hint={t("overview.hint")}
            actions={<MonthStepper span={month.span} onChange={month.choose} />}
          >
            <Loaded query={query} needs={[settings]}>
              {({ surveyedAt }) => !overview && (surveyedAt ? <FirstEvent /> : <Loading />)}
            </Loaded>
          </Section>
          {overview && <Meters overview={overview} />}
          {overview && <Unbilled overview={overview} />}
        </>
      }
      side={
        <>
          <Ingest />
          {overview && <TopSubjects overview={overview} />}
          <Problems />
        </>
      }
    />
  )
}

export const config = defineRouteConfig({ label: "title", translationNs: "usage", icon: ChartBar })

export const handle = { breadcrumb: (): ReactNode => <Label name="title" /> }

export default OverviewPage
