import { StatusBadge } from "@medusajs/ui"
import type { ReactNode } from "react"
import type { Problem, ProblemPage, UsageStatus } from "../../../contracts/status"
import { useUsage } from "../../lib/api"
import { billsUrl, orderUrl, subjectUrl } from "../../lib/url"
import { useWords } from "../../lib/words"
import type { Words } from "../../lib/words"
import { usePages } from "../common/pages"
import { Empty, Fact, Loaded, Section, TextLink } from "../common/section"
import { SubjectName } from "../common/subject-name"

export function Ingest(): ReactNode {
  const { t, number, instant } = useWords()
  const status = useUsage<UsageStatus>("", undefined, { refetchInterval: 5_000 })
  const healthy = status.data?.healthy
  return (
    <Section
      title={t("ingest.title")}
      hint={t("ingest.hint")}
      actions={
        status.isSuccess && (
          <StatusBadge color={healthy ? "green" : "red"}>
            {t(healthy ? "ingest.healthy" : "ingest.failing")}
          </StatusBadge>
        )
      }
    >
      <Loaded query={status}>
        {({ buffer, lastFlush, lastError, counts, journal }) => (
          <>
            <Fact label={t("ingest.lastFlush")}>{lastFlush ? instant(lastFlush.at) : t("ingest.never")}</Fact>
            <Fact label={t("ingest.waiting")}>{number(buffer.events)}</Fact>
            <Fact label={t("ingest.written")}>{number(counts.written)}</Fact>
            <Fact label={t("ingest.duplicates")}>{number(counts.duplicates)}</Fact>
            {counts.refused > 0 && <Fact label={t("ingest.refused")}>{number(counts.refused)}</Fact>}
            {!journal.writable && <Fact label={t("ingest.journal")}>{t("ingest.unwritable")}</Fact>}
            {journal.kept.map(({ file, reason }) => (
              <Fact key={file} label={t("ingest.journal")}>
                {file}: {reason}
              </Fact>
            ))}
            {lastError && (
              <Fact label={t("ingest.lastError")}>
                <span className="text-ui-fg-error block">{lastError.message}</span>
                {instant(lastError.at)}
              </Fact>
            )}
          </>
        )}
      </Loaded>
    </Section>
  )
}

/** A conflict leads to the event that was counted under its key, and an order's problem to its subject's bills. */
function linkOf({ kind, subject, meter, event }: Problem): string {
  if (kind === "order") return billsUrl({ subject: subject! })
  return subjectUrl(subject!, { meter, key: kind === "conflict" ? String(event.key) : undefined })
}

/** The server's own reason is in English, and stands in where there is no translation. */
function reasonOf(t: Words["t"], { kind, subject, reason, event }: Problem): string {
  if (kind === "order" && subject && event.cause !== "error")
    return t(`order.cause.${String(event.cause)}`, { defaultValue: reason })
  return kind === "conflict" ? t("problems.conflictReason") : reason
}

export function Problems(): ReactNode {
  const { t, instant } = useWords()
  const { page, pager } = usePages<ProblemPage>("/problems", { limit: 5 })
  return (
    <Section title={t("problems.title")} hint={t("problems.hint")}>
      <Loaded query={page}>
        {({ problems }) =>
          problems.length === 0 ? (
            <Empty title={t("problems.empty")} />
          ) : (
            problems.map((problem) => (
              <div
                key={problem.id}
                className="txt-compact-small flex flex-col gap-y-1.5 px-6 py-3 [overflow-wrap:anywhere]"
              >
                <div className="flex items-center justify-between gap-x-3">
                  <span>
                    {problem.meter}
                    {/* Only a purchase of credits has a problem and no subject. */}
                    {problem.kind === "order" && !problem.subject && (
                      <TextLink to={orderUrl(String(problem.event.orderId))}>{t("order.open")}</TextLink>
                    )}
                    {problem.subject && (
                      <>
                        {problem.meter && " · "}
                        <TextLink to={linkOf(problem)}>
                          <SubjectName subject={problem.subject} />
                        </TextLink>
                      </>
                    )}
                  </span>
                  <StatusBadge color={problem.kind === "conflict" ? "orange" : "red"} className="shrink-0">
                    {t(`problems.${problem.kind}`)}
                  </StatusBadge>
                </div>
                <span className="text-ui-fg-subtle">{reasonOf(t, problem)}</span>
                <details className="text-ui-fg-muted txt-compact-xsmall">
                  <summary className="cursor-pointer">{instant(problem.foundAt)}</summary>
                  <pre className="mt-1 whitespace-pre-wrap font-mono">
                    {JSON.stringify(problem.event, null, 2)}
                  </pre>
                </details>
              </div>
            ))
          )
        }
      </Loaded>
      {pager}
    </Section>
  )
}
