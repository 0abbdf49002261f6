import type { ReactNode } from "react"
import { useParams } from "react-router-dom"
import type { PeriodDetails } from "../../../../../contracts/periods"
import { Label, Loaded, Section } from "../../../../components/common/section"
import { PeriodView } from "../../../../components/period/details"
import { useSettings, useUsage } from "../../../../lib/api"
import { useWords } from "../../../../lib/words"

const PeriodPage = (): ReactNode => {
  const { t } = useWords()
  const { id = "" } = useParams()
  const period = useUsage<PeriodDetails>(`/periods/${encodeURIComponent(id)}`)
  const settings = useSettings()
  if (period.isSuccess && settings.isSuccess) return <PeriodView key={id} period={period.data} />
  return (
    <Section level="h1" title={t("periods.one")}>
      <Loaded query={period} needs={[settings]}>
        {() => null}
      </Loaded>
    </Section>
  )
}

export const handle = { breadcrumb: (): ReactNode => <Label name="periods.one" /> }

export default PeriodPage
