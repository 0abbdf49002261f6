import { defineRouteConfig } from "@medusajs/admin-sdk"
import { Button } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import { List } from "../../../components/common/list"
import { Empty, Label, Loaded, Section } from "../../../components/common/section"
import { PlanEditor } from "../../../components/plans/editor"
import { baseText, PlanStatus } from "../../../components/plans/prices"
import { useSettings } from "../../../lib/api"
import { usePlans } from "../../../lib/plans"
import { planUrl } from "../../../lib/url"
import { useWords } from "../../../lib/words"

const PlansPage = (): ReactNode => {
  const words = useWords()
  const { t, number } = words
  const query = usePlans()
  const settings = useSettings()
  const [creating, setCreating] = useState(false)
  const create = settings.data && (
    <Button size="small" variant="secondary" onClick={() => setCreating(true)}>
      {t("newPlan.title")}
    </Button>
  )
  return (
    <>
      <Section level="h1" title={t("plans.title")} actions={create}>
        <Loaded query={query} needs={[settings]}>
          {({ plans }) =>
            plans.length === 0 ? (
              <Empty title={t("plans.empty")} hint={t("plans.emptyHint")} />
            ) : (
              <List
                rows={plans}
                linkOf={({ name }) => planUrl(name)}
                columns={[
                  { title: t("common.plan"), cell: ({ name }) => name },
                  { title: t("periods.status"), cell: (plan) => <PlanStatus plan={plan} /> },
                  {
                    title: t("rates.title"),
                    cell: ({ terms }) =>
                      [...new Set(terms.rates?.map(({ meter }) => meter))].join(", ") || "–",
                  },
                  {
                    title: t("terms.baseAmount"),
                    numeric: true,
                    cell: ({ terms }) => baseText(words, terms),
                  },
                  { title: t("plans.version"), numeric: true, cell: ({ version }) => version },
                  {
                    title: t("plans.subscribers"),
                    numeric: true,
                    cell: ({ subscribers }) => number(subscribers),
                  },
                ]}
              />
            )
          }
        </Loaded>
      </Section>
      {creating && <PlanEditor onClose={() => setCreating(false)} />}
    </>
  )
}

export const config = defineRouteConfig({ label: "plans.title", translationNs: "usage", rank: 2 })

export const handle = { breadcrumb: (): ReactNode => <Label name="plans.title" /> }

export default PlansPage
