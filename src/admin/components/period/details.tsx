import { ArrowDownTray } from "@medusajs/icons"
import { Button } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { PeriodDetails, PeriodVerification } from "../../../contracts/periods"
import { download, get, useSettings } from "../../lib/api"
import { useHasPassed } from "../../lib/has-passed"
import { iso } from "../../lib/time"
import { subjectUrl } from "../../lib/url"
import { useWords } from "../../lib/words"
import { useWrite } from "../../lib/write"
import { Failure } from "../common/failure"
import { Columns, Fact, Notice, Section, TextLink } from "../common/section"
import { SubjectName } from "../common/subject-name"
import { AdjustConfirmation, CloseConfirmation } from "./confirmations"
import { Preview, Result } from "./results"
import { PeriodStatus, spanOf } from "./status"
import { Verification } from "./verification"

/** A verification says nothing about a period that has got late usage or a further result since. */
const stageOf = ({ hasLateUsage, results }: PeriodDetails): string => `${results.length} ${hasLateUsage}`

function Facts({ period }: { period: PeriodDetails }): ReactNode {
  const { t, instant, money } = useWords()
  const { subject, closedAt, total, currency } = period
  return (
    <Section title={t("common.details")} actions={<PeriodStatus period={period} />}>
      <Fact label={t("common.subject")}>
        {period.erased ? (
          subject
        ) : (
          <TextLink to={subjectUrl(subject, spanOf(period))}>
            <SubjectName subject={subject} />
          </TextLink>
        )}
      </Fact>
      <Fact label={t("common.plan")}>{period.plan ?? t("period.byHand")}</Fact>
      <Fact label={t("period.starts")}>{instant(period.startsAt)}</Fact>
      <Fact label={t("period.ends")}>{instant(period.endsAt)}</Fact>
      {closedAt && <Fact label={t("period.closedAt")}>{instant(closedAt)}</Fact>}
      {total !== null && currency && (
        <Fact label={t("period.billed")}>
          <span className="text-ui-fg-base font-medium">{money(total, currency)}</span>
        </Fact>
      )}
    </Section>
  )
}

export function PeriodView({ period }: { period: PeriodDetails }): ReactNode {
  const { t, span, instant } = useWords()
  const path = `/periods/${period.id}`
  const hasDefaultTerms = useSettings().data?.hasDefaultTerms
  const [asking, setAsking] = useState<"close" | "adjust" | null>(null)
  // Not a query: it reads every row of the period, so it runs only when asked.
  const verify = useWrite(async () => ({
    stage: stageOf(await get<PeriodDetails>(path)),
    checkedAt: iso(Date.now()),
    check: await get<PeriodVerification>(`${path}/verify`),
  }))
  const evidence = useWrite(() => download(`${path}/evidence`, `${period.id}.ndjson`))
  const error = verify.error ?? evidence.error

  const isOpen = period.closedAt === null
  const priced = period.terms !== null || hasDefaultTerms
  const tooEarly = !useHasPassed(period.closableAt)
  const notice = (): string | null => {
    if (period.erased) return t("period.erased")
    if (!isOpen) return period.hasLateUsage ? t("period.late") : null
    if (!priced) return t("close.noTerms")
    return tooEarly ? t("close.tooEarly", { time: instant(period.closableAt) }) : null
  }
  const actions = isOpen ? (
    <Button size="small" disabled={tooEarly || !priced} onClick={() => setAsking("close")}>
      {t("close.title")}
    </Button>
  ) : (
    <>
      <Button
        size="small"
        variant="secondary"
        isLoading={evidence.isPending}
        onClick={() => evidence.mutate()}
      >
        <ArrowDownTray />
        {t("period.evidence")}
      </Button>
      <Button size="small" variant="secondary" isLoading={verify.isPending} onClick={() => verify.mutate()}>
        {t("verify.action")}
      </Button>
      <Button
        size="small"
        variant={period.hasLateUsage ? "primary" : "secondary"}
        onClick={() => setAsking("adjust")}
      >
        {t("adjust.action")}
      </Button>
    </>
  )
  return (
    <Columns
      main={
        <>
          <Section
            level="h1"
            title={span(spanOf(period))}
            hint={<SubjectName subject={period.subject} />}
            actions={!period.erased && actions}
          >
            {notice() && <Notice>{notice()}</Notice>}
            {error && (
              <div className="px-6 py-4">
                <Failure title={t("common.failed")} error={error} />
              </div>
            )}
          </Section>
          {verify.data?.stage === stageOf(period) && <Verification period={period} {...verify.data} />}
          {isOpen && priced && !period.erased && <Preview periodId={period.id} />}
          {period.results.map((result) => (
            <Result key={result.id} result={result} />
          ))}
          {asking === "close" && <CloseConfirmation period={period} onClose={() => setAsking(null)} />}
          {asking === "adjust" && <AdjustConfirmation period={period} onClose={() => setAsking(null)} />}
        </>
      }
      side={<Facts period={period} />}
    />
  )
}
