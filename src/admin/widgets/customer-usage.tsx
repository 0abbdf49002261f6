import { defineWidgetConfig } from "@medusajs/admin-sdk"
import type { ReactNode } from "react"
import type { SubjectOverview } from "../../contracts/periods"
import { Loaded, Section, TextLink } from "../components/common/section"
import { Standing } from "../components/subject/standing"
import { statusOf, useListedSubject, useSettings, useUsage } from "../lib/api"
import { subjectUrl } from "../lib/url"
import { useWords } from "../lib/words"

/** Shown only for a customer whose id is a subject, so a shop that meters something else never sees it. */
const CustomerUsageWidget = ({ data: { id } }: { data: { id: string } }): ReactNode => {
  const { t } = useWords()
  const settings = useSettings()
  const listed = useListedSubject(id)
  const standing = useUsage<SubjectOverview>("/subject", { subject: id }, { enabled: !!listed.data })
  // A failure is shown, since no widget would read as no usage. A role that may not read usage has nothing to miss.
  const failed = listed.isError && statusOf(listed.error) !== 403
  if (!listed.data && !failed) return null
  return (
    <Section
      title={t("title")}
      actions={
        <span className="txt-compact-small">
          <TextLink to={subjectUrl(id)}>{t("subject.open")}</TextLink>
        </span>
      }
    >
      <Loaded query={standing} needs={[listed, settings]}>
        {(overview) => <Standing overview={overview} />}
      </Loaded>
    </Section>
  )
}

export const config = defineWidgetConfig({ zone: "customer.details.side.after" })

export default CustomerUsageWidget
