import { ChevronLeftMini, ChevronRightMini, XMarkMini } from "@medusajs/icons"
import { Button, IconButton, Input, Select, Text } from "@medusajs/ui"
import { useEffect, useRef, useState } from "react"
import type { ReactNode } from "react"
import { monthOf } from "../../lib/time"
import type { Span } from "../../lib/time"
import { useFilters } from "../../lib/url"
import { useWords } from "../../lib/words"

const TYPING_PAUSE_MS = 250

/** A search box for the filter `name` of the page's URL. */
export function Search({ name, label }: { name: string; label: string }): ReactNode {
  const [filters, setFilters] = useFilters()
  const [typed, setTyped] = useState<string | null>(null)
  // It is a new function on every render, which must not restart the timer.
  const apply = useRef(setFilters)
  apply.current = setFilters
  useEffect(() => {
    if (typed === null) return
    const timer = setTimeout(
      () => apply.current({ [name]: typed.trim() }, { replace: true }),
      TYPING_PAUSE_MS,
    )
    return () => clearTimeout(timer)
  }, [name, typed])
  const applied = filters[name] ?? ""
  useEffect(
    () =>
      setTyped((text) =>
        text?.trim() === applied || document.activeElement?.ariaLabel === label ? text : null,
      ),
    [applied, label],
  )
  return (
    <div className="w-64 max-w-full">
      <Input
        type="search"
        size="small"
        aria-label={label}
        placeholder={label}
        maxLength={191}
        value={typed ?? applied}
        onChange={(event) => setTyped(event.target.value)}
      />
    </div>
  )
}

/** A filter that came with a link, and can only be taken off. */
export function RemovableFilter({
  onRemove,
  children,
}: {
  onRemove: () => void
  children: ReactNode
}): ReactNode {
  return (
    <Button size="small" variant="secondary" title={useWords().t("common.removeFilter")} onClick={onRemove}>
      <span className="max-w-56 truncate">{children}</span>
      <XMarkMini />
    </Button>
  )
}

type ChoiceProps = {
  label: string
  value: string | undefined
  /** Pairs of a value and its text. The value "" stands for no choice. */
  options: [string, string][]
  onChange: (value: string) => void
  className?: string
}

export function Choice({ label, value = "", options, onChange, className = "w-44" }: ChoiceProps): ReactNode {
  // The prefix is there because Select refuses an empty value.
  return (
    <div className={className}>
      <Select
        size="small"
        value={`:${value}`}
        onValueChange={(chosen) => chosen && onChange(chosen.slice(1))}
      >
        <Select.Trigger aria-label={label} className="gap-x-1 [&>span]:truncate [&>svg]:shrink-0">
          <Select.Value />
        </Select.Trigger>
        <Select.Content className="max-w-[calc(100vw-3rem)]">
          {options.map(([option, text]) => (
            <Select.Item key={option} value={`:${option}`}>
              {text}
            </Select.Item>
          ))}
        </Select.Content>
      </Select>
    </div>
  )
}

/** Names a stretch of time, and steps from it to the month before or after. */
export function MonthStepper({ span, onChange }: { span: Span; onChange: (month: Span) => void }): ReactNode {
  const words = useWords()
  const [from, to] = [Date.parse(span.from), Date.parse(span.to)]
  return (
    <div className="flex items-center gap-x-1">
      <IconButton
        size="small"
        aria-label={words.t("common.earlier")}
        onClick={() => onChange(monthOf(from - 1))}
      >
        <ChevronLeftMini />
      </IconButton>
      <Text size="small" weight="plus" className="min-w-28 px-2 text-center">
        {words.span(span)}
      </Text>
      <IconButton
        size="small"
        aria-label={words.t("common.later")}
        disabled={to > Date.now()}
        onClick={() => onChange(monthOf(to))}
      >
        <ChevronRightMini />
      </IconButton>
    </div>
  )
}
