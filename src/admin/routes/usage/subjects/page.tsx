import { defineRouteConfig } from "@medusajs/admin-sdk"
import type { ReactNode } from "react"
import type { SubjectPage } from "../../../../contracts/overview"
import { Search } from "../../../components/common/controls"
import { List } from "../../../components/common/list"
import { usePages } from "../../../components/common/pages"
import { Empty, Label, Loaded, Section } from "../../../components/common/section"
import { SubjectLabel } from "../../../components/common/subject-name"
import { subjectUrl, useFilters } from "../../../lib/url"
import { useWords } from "../../../lib/words"

const SubjectsPage = (): ReactNode => {
  const { t } = useWords()
  const [{ search }] = useFilters()
  const { page, pager } = usePages<SubjectPage>("/overview/subjects", {
    q: search || undefined,
    limit: 20,
  })
  return (
    <Section
      level="h1"
      title={t("subjects.title")}
      hint={t("subjects.hint")}
      actions={<Search name="search" label={t("subjects.search")} />}
    >
      <Loaded query={page}>
        {({ subjects }) =>
          subjects.length === 0 ? (
            search ? (
              <Empty title={t("subjects.noMatch")} />
            ) : (
              <Empty title={t("subjects.empty")} hint={t("subjects.emptyHint")} />
            )
          ) : (
            <List
              rows={subjects}
              linkOf={({ subject }) => subjectUrl(subject)}
              columns={[
                {
                  title: t("common.subject"),
                  cell: ({ subject }) => <SubjectLabel subject={subject} />,
                },
                { title: t("common.plan"), cell: ({ plan }) => plan ?? "–" },
                { title: t("subjects.meters"), cell: ({ meters }) => meters.join(", ") || "–" },
              ]}
            />
          )
        }
      </Loaded>
      {pager}
    </Section>
  )
}

export const config = defineRouteConfig({ label: "subjects.title", translationNs: "usage", rank: 1 })

export const handle = { breadcrumb: (): ReactNode => <Label name="subjects.title" /> }

export default SubjectsPage
