import { Badge, Button } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { FoundEvent, FoundEventPage } from "../../../contracts/event-search"
import { useSettings } from "../../lib/api"
import { isInstant } from "../../lib/time"
import { useFilters } from "../../lib/url"
import { useQuantity } from "../../lib/quantities"
import { useWords } from "../../lib/words"
import { Search } from "../common/controls"
import { Properties } from "../common/figures"
import { List } from "../common/list"
import { usePages } from "../common/pages"
import { Empty, Loaded, Section } from "../common/section"
import { CorrectionForm, EventDetails } from "./event-forms"
import type { Selection } from "./usage-chart"

const isCorrection = ({ properties }: FoundEvent): boolean => properties?.correction_of !== undefined

export function Events({ selection }: { selection: Selection }): ReactNode {
  const { t, instant } = useWords()
  const settings = useSettings()
  const written = useQuantity()
  const [{ key, closedAt }] = useFilters()
  // Whoever has a key rarely knows its meter or its date, so a search looks at all of them.
  const query = key ? { subject: selection.subject, key } : selection
  const { page, pager } = usePages<FoundEventPage>("/overview/events", { ...query, limit: 25 })
  const [open, setOpen] = useState<{ View: typeof EventDetails; event: FoundEvent } | null>(null)
  const asItIsNow = (event: FoundEvent): FoundEvent =>
    page.data?.events.find((one) => one.key === event.key) ?? event

  const quantity = ({ meter, quantity, remaining }: FoundEvent): ReactNode =>
    remaining === null ? (
      written(meter, quantity)
    ) : (
      <>
        <s className="text-ui-fg-muted">{written(meter, quantity)}</s> {written(meter, remaining)}
      </>
    )
  const facts = (event: FoundEvent): ReactNode => {
    const { correction_of: _, ...properties } = event.properties ?? {}
    return (
      <div className="flex flex-wrap gap-1 max-md:justify-end">
        {isInstant(closedAt) && Date.parse(event.recordedAt) >= Date.parse(closedAt) && (
          <Badge size="2xsmall" color="orange">
            {t("events.late")}
          </Badge>
        )}
        {isCorrection(event) && (
          <Badge size="2xsmall" color="purple">
            {t("events.correction")}
          </Badge>
        )}
        {event.remaining !== null && (
          <Badge size="2xsmall" color="purple">
            {t("events.corrected")}
          </Badge>
        )}
        <Properties of={properties} />
      </div>
    )
  }
  const actions = (event: FoundEvent): ReactNode => (
    <div className="-mr-2 flex justify-end whitespace-nowrap">
      {!isCorrection(event) && event.remaining !== 0 && (
        <Button
          size="small"
          variant="transparent"
          className="text-ui-fg-subtle"
          onClick={() => setOpen({ View: CorrectionForm, event })}
        >
          {t("events.correct")}
        </Button>
      )}
      <Button
        size="small"
        variant="transparent"
        className="text-ui-fg-subtle"
        onClick={() => setOpen({ View: EventDetails, event })}
      >
        {t("common.details")}
      </Button>
    </div>
  )
  return (
    <>
      <Section title={t("events.title")} actions={<Search name="key" label={t("events.search")} />}>
        <Loaded query={page} needs={[settings]}>
          {({ events }) =>
            events.length === 0 ? (
              key ? (
                <Empty title={t("events.noMatch")} hint={t("events.noMatchHint")} />
              ) : (
                <Empty title={t("events.empty")} />
              )
            ) : (
              <List
                rows={events}
                columns={[
                  {
                    title: t("events.occurred"),
                    cell: (event) => (
                      <span className="whitespace-nowrap tabular-nums">{instant(event.occurredAt)}</span>
                    ),
                  },
                  ...(key ? [{ title: t("common.meter"), cell: (event: FoundEvent) => event.meter }] : []),
                  { title: t("common.quantity"), numeric: true, cell: quantity },
                  { title: t("events.properties"), cell: facts },
                  { title: "", cell: actions },
                ]}
              />
            )
          }
        </Loaded>
        {pager}
      </Section>
      {open && <open.View event={asItIsNow(open.event)} onClose={() => setOpen(null)} />}
    </>
  )
}
