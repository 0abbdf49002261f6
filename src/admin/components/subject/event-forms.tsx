import { Drawer } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { FoundEvent, FoundEventPage } from "../../../contracts/event-search"
import type { Correction } from "../../../contracts/recording"
import { get, post, useMeter } from "../../lib/api"
import { useQuantity } from "../../lib/quantities"
import { useWords } from "../../lib/words"
import { done, Refusal, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { ActionForm } from "../common/actions"
import { QuantityField } from "../common/fields"
import { Fact } from "../common/section"
import { SubjectLabel } from "../common/subject-name"

type EventProps = { event: FoundEvent; onClose: () => void }

export function CorrectionForm({ event, onClose }: EventProps): ReactNode {
  const { t, instant } = useWords()
  const written = useQuantity()
  const { key, subject, meter } = event
  const isSum = useMeter(meter).aggregation === "sum"
  const [quantity, setQuantity] = useState<number>()
  const left = event.remaining ?? event.quantity

  const submit = async (idempotencyKey: string): Promise<Outcome> => {
    // Somebody else may have made the same correction since this page was loaded.
    const [current] = (await get<FoundEventPage>("/overview/events", { subject, key })).events
    if (current?.remaining !== event.remaining) throw new Refusal(t("errors.changed"))
    const correction = await post<Correction>("/corrections", { key, quantity, idempotencyKey })
    const values = {
      quantity: written(event.meter, Math.abs(correction.quantity)),
      left: written(event.meter, correction.remaining),
    }
    return correction.status === "written"
      ? done(t("correct.done", values))
      : unchanged(t("correct.already", values))
  }
  return (
    <ActionForm
      name="correct"
      subject={subject}
      values={{
        meter,
        quantity: written(event.meter, event.quantity),
        left: written(event.meter, left),
        time: instant(event.occurredAt),
      }}
      submit={submit}
      onClose={onClose}
    >
      {isSum && (
        <QuantityField
          label={t("correct.quantity")}
          placeholder={t("correct.all")}
          meter={meter}
          max={Math.abs(left)}
          onChange={setQuantity}
        />
      )}
    </ActionForm>
  )
}

export function EventDetails({ event, onClose }: EventProps): ReactNode {
  const { t, instant } = useWords()
  const written = useQuantity()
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
          <Fact label={t("common.subject")}>
            <SubjectLabel subject={event.subject} />
          </Fact>
          <Fact label={t("common.meter")}>{event.meter}</Fact>
          <Fact label={t("common.quantity")}>{written(event.meter, event.quantity)}</Fact>
          {event.remaining !== null && (
            <Fact label={t("events.left")}>{written(event.meter, event.remaining)}</Fact>
          )}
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
