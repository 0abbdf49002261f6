import { ArrowDownTray } from "@medusajs/icons"
import { Button, toast } from "@medusajs/ui"
import { useMutation } from "@tanstack/react-query"
import type { ReactNode } from "react"
import type { PeriodDetails, PeriodVerification } from "../../../contracts/periods"
import { download, get, post, useSettings } from "../../lib/api"
import { subjectUrl } from "../../lib/url"
import { useHasPassed } from "../../lib/has-passed"
import { useWords } from "../../lib/words"
import { useConfirmed } from "../common/actions"
import { Columns, Fact, Section, TextLink } from "../common/section"
import { Preview, Result } from "./results"
import { PeriodStatus, spanOf } from "./status"
import { Verification } from "./verification"

const onError = (error: Error): void => void toast.error(error.message)

function Facts({ period }: { period: PeriodDetails }): ReactNode {
  const { t, instant, money } = useWords()
  const { subject, closedAt, total, currency } = period
  return (
    <Section title={t("common.details")} actions={<PeriodStatus period={period} />}>
      <Fact label={t("common.subject")}>
        {period.erased ? subject : <TextLink to={subjectUrl(subject, spanOf(period))}>{subject}</TextLink>}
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
  // Not a query: it reads every row of the period, so it runs only when asked.
  const verify = useMutation({ mutationFn: () => get<PeriodVerification>(`${path}/verify`), onError })
  const evidence = useMutation({
    mutationFn: () => download(`${path}/evidence`, `${period.id}.ndjson`),
    onError,
  })
  const close = useConfirmed({ name: "close", write: () => post(`${path}/close`) })
  const adjust = useConfirmed({
    name: "adjust",
    write: async () => (await post<{ result: unknown }>(`${path}/adjust`)).result,
    onDone: () => verify.data && verify.mutate(),
  })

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
    <Button size="small" disabled={tooEarly || !priced} isLoading={close.busy} onClick={close.ask}>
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
        isLoading={adjust.busy}
        onClick={adjust.ask}
      >
        {t("adjust.confirm")}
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
            hint={period.subject}
            actions={!period.erased && actions}
          >
            {notice() && <p className="bg-ui-bg-subtle text-ui-fg-subtle txt-small px-6 py-3">{notice()}</p>}
          </Section>
          {verify.data && <Verification period={period} check={verify.data} />}
          {isOpen && priced && !period.erased && <Preview periodId={period.id} />}
          {period.results.map((result) => (
            <Result key={result.id} result={result} />
          ))}
        </>
      }
      side={<Facts period={period} />}
    />
  )
}
