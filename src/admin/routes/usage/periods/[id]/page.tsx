import type { ReactNode } from "react"
import { useParams } from "react-router-dom"
import type { PeriodDetails } from "../../../../../contracts/periods"
import { Label, Loaded } from "../../../../components/common/section"
import { PeriodView } from "../../../../components/period/details"
import { useSettings, useUsage } from "../../../../lib/api"

const PeriodPage = (): ReactNode => {
  const { id = "" } = useParams()
  // The billing job closes and adjusts periods while they are on screen.
  const period = useUsage<PeriodDetails>(`/periods/${encodeURIComponent(id)}`, undefined, {
    refetchInterval: 15_000,
  })
  const settings = useSettings()
  return (
    <Loaded query={period} needs={[settings]}>
      {(details) => <PeriodView key={id} period={details} />}
    </Loaded>
  )
}

export const handle = { breadcrumb: (): ReactNode => <Label name="periods.one" /> }

export default PeriodPage
