import { Badge, Button, Drawer } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { EventPage, UsageEvent } from "../../../contracts/reading"
import { post, useMeter } from "../../lib/api"
import { isInstant } from "../../lib/time"
import { useFilters } from "../../lib/url"
import { useWords } from "../../lib/words"
import { ActionForm, InputField } from "../common/actions"
import { Search } from "../common/controls"
import { Properties } from "../common/figures"
import { List, usePages } from "../common/list"
import { Empty, Fact, Loaded, Section } from "../common/section"
import type { Selection } from "./usage-chart"

type EventProps = { event: UsageEvent; onClose: () => void }

const isCorrection = ({ properties }: UsageEvent): boolean => properties?.correction_of !== undefined

function CorrectionForm({ event, onClose }: EventProps): ReactNode {
  const { t, number, instant } = useWords()
  const isSum = useMeter(event.meter).aggregation === "sum"
  const [quantity, setQuantity] = useState("")
  return (
    <ActionForm
      name="correct"
      values={{ quantity: number(event.quantity), time: instant(event.occurredAt) }}
      onClose={onClose}
      submit={(idempotencyKey) =>
        post("/corrections", {
          key: event.key,
          quantity: quantity ? Number(quantity) : undefined,
          idempotencyKey,
        })
      }
    >
      {isSum && (
        <InputField
          label={t("correct.quantity")}
          placeholder={t("correct.all")}
          type="number"
          min={1}
          max={Math.abs(event.quantity)}
          value={quantity}
          onChange={({ target }) => setQuantity(target.value)}
        />
      )}
    </ActionForm>
  )
}

function EventDetails({ event, onClose }: EventProps): ReactNode {
  const { t, number, instant } = useWords()
  const json = (value: object | null): ReactNode =>
    value ? <pre className="whitespace-pre-wrap font-mono">{JSON.stringify(value, null, 2)}</pre> : "–"
  return (
    <Drawer open onOpenChange={onClose}>
      <Drawer.Content aria-describedby={undefined}>
        <Drawer.Header>
          <Drawer.Title>{t("events.one")}</Drawer.Title>
        </Drawer.Header>
        <Drawer.Body className="divide-y overflow-y-auto p-0">
          <Fact label={t("events.key")}>
            <span className="font-mono">{event.key}</span>
          </Fact>
          <Fact label={t("common.meter")}>{event.meter}</Fact>
          <Fact label={t("common.quantity")}>{number(event.quantity)}</Fact>
          <Fact label={t("events.occurred")}>{instant(event.occurredAt)}</Fact>
          <Fact label={t("events.recorded")}>{instant(event.recordedAt)}</Fact>
          <Fact label={t("events.source")}>{event.source ?? "–"}</Fact>
          <Fact label={t("events.properties")}>{json(event.properties)}</Fact>
          <Fact label={t("events.metadata")}>{json(event.metadata)}</Fact>
        </Drawer.Body>
      </Drawer.Content>
    </Drawer>
  )
}

export function Events({ selection }: { selection: Selection }): ReactNode {
  const { t, number, instant } = useWords()
  const [{ key, closedAt }] = useFilters()
  const [open, setOpen] = useState<{ View: typeof EventDetails; event: UsageEvent } | null>(null)
  // Whoever has a key rarely knows its date, so a search looks at all time.
  const searched = key && {
    idempotencyKey: key,
    from: "1970-01-01T00:00:00Z",
    to: "9999-01-01T00:00:00Z",
    properties: undefined,
  }
  const { page, pager } = usePages<EventPage>("/events", { ...selection, ...searched, limit: 10 })

  const facts = (event: UsageEvent): ReactNode => {
    const { correction_of: _, ...properties } = event.properties ?? {}
    return (
      <div className="flex flex-wrap gap-1">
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
        <Properties of={properties} />
      </div>
    )
  }
  const actions = (event: UsageEvent): ReactNode => (
    <div className="-mr-2 flex justify-end">
      {!isCorrection(event) && (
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
        <Loaded query={page}>
          {({ events }) =>
            events.length === 0 ? (
              <Empty title={t(key ? "events.noMatch" : "events.empty", { meter: selection.meter })} />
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
                  { title: t("common.quantity"), numeric: true, cell: (event) => number(event.quantity) },
                  { title: t("events.properties"), cell: facts },
                  { title: "", cell: actions },
                ]}
              />
            )
          }
        </Loaded>
        {pager}
      </Section>
      {open && <open.View event={open.event} onClose={() => setOpen(null)} />}
    </>
  )
}
