import type { ReactNode } from "react"
import { Empty, Loaded } from "../../../../components/common/section"
import { PlanView } from "../../../../components/plans/details"
import { useSettings } from "../../../../lib/api"
import { usePlans } from "../../../../lib/plans"
import { useFilters } from "../../../../lib/url"
import { useWords } from "../../../../lib/words"

const PlanPage = (): ReactNode => {
  const { t } = useWords()
  const [{ name }] = useFilters()
  const query = usePlans()
  const settings = useSettings()
  return (
    <Loaded query={query} needs={[settings]}>
      {({ plans }) => {
        const plan = plans.find((one) => one.name === name)
        return plan ? <PlanView key={name} plan={plan} /> : <Empty title={t("plans.unknown")} />
      }}
    </Loaded>
  )
}

const Breadcrumb = (): ReactNode => useFilters()[0].name

export const handle = { breadcrumb: (): ReactNode => <Breadcrumb /> }

export default PlanPage
