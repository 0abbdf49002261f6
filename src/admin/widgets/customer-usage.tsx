import { defineWidgetConfig } from "@medusajs/admin-sdk"
import type { ReactNode } from "react"
import type { SubjectPage } from "../../contracts/overview"
import type { SubjectOverview } from "../../contracts/periods"
import { Loaded, Section, TextLink } from "../components/common/section"
import { Standing } from "../components/subject/standing"
import { useUsage } from "../lib/api"
import { subjectUrl } from "../lib/url"
import { useWords } from "../lib/words"

/** Shown only for a customer whose id is a subject, so a shop that meters something else never sees it. */
const CustomerUsageWidget = ({ data: { id } }: { data: { id: string } }): ReactNode => {
  const { t } = useWords()
  const isSubject =
    useUsage<SubjectPage>("/overview/subjects", { search: id, limit: 1 }).data?.subjects[0]?.subject === id
  const standing = useUsage<SubjectOverview>("/subject", { subject: id }, { enabled: isSubject })
  if (!isSubject) return null
  return (
    <Section
      title={t("title")}
      actions={
        <span className="txt-compact-small">
          <TextLink to={subjectUrl(id)}>{t("subject.open")}</TextLink>
        </span>
      }
    >
      <Loaded query={standing}>{(overview) => <Standing overview={overview} />}</Loaded>
    </Section>
  )
}

export const config = defineWidgetConfig({ zone: "customer.details.side.after" })

export default CustomerUsageWidget
