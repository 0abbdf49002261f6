import { Badge, Button, clx } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { Plan, SubscriberPage } from "../../../contracts/plans"
import { subjectUrl, useFilters } from "../../lib/url"
import { useWords } from "../../lib/words"
import { List } from "../common/list"
import { usePages } from "../common/pages"
import { Columns, Empty, Loaded, Notice, Section } from "../common/section"
import { SubjectLabel } from "../common/subject-name"
import { ArchiveConfirmation, PlanEditor } from "./editor"
import { baseText, PlanStatus, Prices } from "./prices"
import { SampleBill } from "./sample"

function Subscribers({ plan, version }: { plan: string; version?: number }): ReactNode {
  const { t } = useWords()
  const { page, pager } = usePages<SubscriberPage>("/plans/subscribers", { plan, version, limit: 10 })
  return (
    <Section
      title={t("plans.subscribers")}
      hint={version ? t("plans.numbered", { version }) : t("plans.allVersions")}
    >
      <Loaded query={page}>
        {({ subscribers }) =>
          subscribers.length === 0 ? (
            <Empty title={t("plans.nobody")} />
          ) : (
            <List
              rows={subscribers}
              linkOf={({ subject }) => subjectUrl(subject)}
              columns={[
                { title: t("common.subject"), cell: ({ subject }) => <SubjectLabel subject={subject} /> },
                {
                  title: t("plans.version"),
                  numeric: true,
                  cell: (one) => (
                    <>
                      {one.hasOverrides && <Badge size="2xsmall">{t("plans.agreed")}</Badge>} {one.version}
                    </>
                  ),
                },
              ]}
            />
          )
        }
      </Loaded>
      {pager}
    </Section>
  )
}

function Versions({ plan, chosen }: { plan: Plan; chosen?: number }): ReactNode {
  const words = useWords()
  const { t, instant, number } = words
  const [, setFilters] = useFilters()
  return (
    <Section title={t("plans.versions")} hint={t("plans.versionsHint")}>
      {plan.versions.toReversed().map(({ version, terms, effectiveAt, existing, subscribers }) => (
        <button
          key={version}
          aria-pressed={version === chosen}
          className={clx(
            "txt-compact-small hover:bg-ui-bg-base-hover flex w-full flex-col gap-y-1 px-6 py-3 text-left",
            version === chosen && "bg-ui-bg-highlight",
          )}
          onClick={() => setFilters({ version: version === chosen ? undefined : String(version) })}
        >
          <span className="flex w-full justify-between gap-x-3">
            <span className="font-medium">{t("plans.numbered", { version })}</span>
            {baseText(words, terms)}
          </span>
          <span className="text-ui-fg-subtle">
            {t("plans.subscribers")}: {number(subscribers)}
          </span>
          <span className="text-ui-fg-muted txt-compact-xsmall">
            {instant(effectiveAt)}
            {version > 1 && ` · ${t(`plans.existing.${existing}`)}`}
          </span>
        </button>
      ))}
    </Section>
  )
}

export function PlanView({ plan }: { plan: Plan }): ReactNode {
  const { t } = useWords()
  const [filters] = useFilters()
  const [open, setOpen] = useState<"edit" | "archive" | null>(null)
  const chosen = plan.versions.find(({ version }) => String(version) === filters.version)
  const { terms, version } = chosen ?? plan
  // A plan that has left the options is archived, and saving it moves it to the database.
  const isReadOnly = plan.source === "options" && !plan.archived
  const actions = (
    <>
      <PlanStatus plan={plan} />
      {!isReadOnly && !plan.archived && (
        <Button size="small" variant="secondary" onClick={() => setOpen("archive")}>
          {t("archive.title")}
        </Button>
      )}
      {!isReadOnly && (
        <Button size="small" variant="secondary" onClick={() => setOpen("edit")}>
          {t("plans.edit")}
        </Button>
      )}
    </>
  )
  return (
    <>
      <Columns
        main={
          <>
            <Section level="h1" title={plan.name} hint={t("plans.numbered", { version })} actions={actions}>
              {isReadOnly && <Notice>{t("plans.readOnly")}</Notice>}
              {plan.archived && <Notice>{t("plans.archived")}</Notice>}
              <Prices terms={terms} />
            </Section>
            <SampleBill terms={terms} />
          </>
        }
        side={
          <>
            <Versions plan={plan} chosen={chosen?.version} />
            <Subscribers plan={plan.name} version={chosen?.version} />
          </>
        }
      />
      {open === "edit" && <PlanEditor plan={plan} onClose={() => setOpen(null)} />}
      {open === "archive" && <ArchiveConfirmation plan={plan} onClose={() => setOpen(null)} />}
    </>
  )
}
