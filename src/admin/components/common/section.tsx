import { Button, Container, Heading, Skeleton, Text } from "@medusajs/ui"
import type { UseQueryResult } from "@tanstack/react-query"
import type { ReactNode } from "react"
import { Link } from "react-router-dom"
import { useRetry } from "../../lib/api"
import { useWords } from "../../lib/words"
import { Failure } from "./failure"

type SectionProps = {
  title: string
  level?: "h1" | "h2"
  hint?: ReactNode
  actions?: ReactNode
  children?: ReactNode
}

export function Section({ title, level = "h2", hint, actions, children }: SectionProps): ReactNode {
  return (
    <Container role="region" aria-label={title} className="min-w-0 divide-y overflow-hidden p-0">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2 px-6 py-4">
        <div className="min-w-0 flex-1 basis-40 wrap-anywhere">
          <Heading level={level}>{title}</Heading>
          {hint && (
            <Text size="small" className="text-ui-fg-subtle">
              {hint}
            </Text>
          )}
        </div>
        {actions && <div className="flex max-w-full flex-wrap items-center gap-2">{actions}</div>}
      </div>
      {children}
    </Container>
  )
}

export function Columns({ main, side }: { main: ReactNode; side: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-3 xl:grid xl:grid-cols-[minmax(0,1fr)_380px] xl:items-start">
      <div className="flex min-w-0 flex-col gap-3">{main}</div>
      <div className="flex min-w-0 flex-col gap-3">{side}</div>
    </div>
  )
}

export function Fact({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="text-ui-fg-subtle txt-compact-small grid grid-cols-[2fr_3fr] items-center gap-4 px-6 py-3">
      <span className="font-medium wrap-anywhere">{label}</span>
      <span className="min-w-0 [overflow-wrap:anywhere]">{children}</span>
    </div>
  )
}

export function TextLink({ to, children }: { to: string; children: ReactNode }): ReactNode {
  return (
    <Link
      to={to}
      onClick={(event) => event.stopPropagation()}
      className="text-ui-fg-interactive hover:text-ui-fg-interactive-hover transition-fg"
    >
      {children}
    </Link>
  )
}

export function Empty({
  title,
  hint,
  children,
}: {
  title: string
  hint?: string
  children?: ReactNode
}): ReactNode {
  return (
    <div className="flex flex-col items-center gap-y-1 px-6 py-8 text-center">
      <Text size="small" weight="plus">
        {title}
      </Text>
      {hint && (
        <Text size="small" className="text-ui-fg-muted max-w-md">
          {hint}
        </Text>
      )}
      {children}
    </div>
  )
}

export function Loading(): ReactNode {
  return (
    <div
      role="status"
      aria-busy
      aria-label={useWords().t("common.loading")}
      className="flex flex-col gap-y-3 px-6 py-6"
    >
      {["w-1/3", "w-full", "w-2/3"].map((width) => (
        <Skeleton key={width} className={`h-5 ${width}`} />
      ))}
    </div>
  )
}

export function Notice({ children }: { children: ReactNode }): ReactNode {
  return <p className="bg-ui-bg-subtle text-ui-fg-subtle txt-small px-6 py-3">{children}</p>
}

/**
 * Shows an answer, or that it is on its way, or why it did not come. An answer that could not be read again stays,
 * under a warning, so that an open form and what was typed into it outlive an outage.
 */
export function Loaded<Answer>({
  query,
  needs = [],
  children,
}: {
  query: UseQueryResult<Answer>
  /** Other answers without which this one would be shown wrongly. */
  needs?: UseQueryResult[]
  children: (answer: Answer) => ReactNode
}): ReactNode {
  const { t } = useWords()
  const retry = useRetry()
  const all = [query, ...needs]
  const failed = all.find(({ isError }) => isError)
  const answered = all.every(({ data }) => data !== undefined)
  return (
    <>
      {failed && (
        <div className="px-6 py-4">
          <Failure title={t(answered ? "common.outdated" : "common.failed")} error={failed.error!}>
            <Button
              type="button"
              size="small"
              variant="secondary"
              isLoading={failed.isFetching}
              onClick={retry}
            >
              {t("common.retry")}
            </Button>
          </Failure>
        </div>
      )}
      {answered ? children(query.data!) : !failed && <Loading />}
    </>
  )
}

export function Label({ name }: { name: string }): ReactNode {
  return useWords().t(name)
}
