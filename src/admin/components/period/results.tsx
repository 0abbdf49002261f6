import { Button, Copy, StatusBadge } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { InvoiceMark, ListedResult, PeriodPreview } from "../../../contracts/periods"
import { post, useUsage } from "../../lib/api"
import { useWords } from "../../lib/words"
import { done, Refusal, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { OrderDetails, OrderStatus } from "../bills/order"
import { ActionForm } from "../common/actions"
import { InputField } from "../common/fields"
import { Loaded, Section } from "../common/section"
import { Lines } from "./lines"
import { resultName } from "./status"

function InvoiceForm({ result, onClose }: { result: ListedResult; onClose: () => void }): ReactNode {
  const { t, money, instant } = useWords()
  const [typed, setTyped] = useState("")
  const submit = async (): Promise<Outcome> => {
    const invoiceId = typed.trim() || null
    const mark = await post<InvoiceMark>(`/results/${result.id}/invoiced`, { invoiceId })
    if (!mark.alreadyInvoiced) return done(t("invoice.done"))
    const earlier = t("invoice.already", {
      time: instant(mark.result.invoicedAt!),
      id: mark.result.invoiceId ?? "–",
    })
    if (invoiceId && invoiceId !== mark.result.invoiceId)
      throw new Refusal(`${earlier} ${t("invoice.notSaved")}`)
    return unchanged(earlier)
  }
  return (
    <ActionForm
      name="invoice"
      subject={result.subject}
      values={{ amount: money(result.total, result.currency) }}
      submit={submit}
      onClose={onClose}
    >
      <InputField
        label={t("invoice.id")}
        maxLength={191}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
    </ActionForm>
  )
}

export function Result({ result }: { result: ListedResult }): ReactNode {
  const { t, instant } = useWords()
  const [marking, setMarking] = useState(false)
  const { order, invoicedAt, invoiceId, digest } = result
  return (
    <>
      <Section
        title={resultName(t, result)}
        hint={t("period.frozen", { time: instant(result.closedAt) })}
        actions={
          order ? (
            <OrderStatus order={order} />
          ) : invoicedAt ? (
            <StatusBadge color="green" className="max-w-full" title={invoiceId ?? undefined}>
              <span className="truncate">
                {[t("invoice.invoiced"), invoiceId].filter(Boolean).join(": ")}
              </span>
            </StatusBadge>
          ) : (
            <Button size="small" variant="secondary" onClick={() => setMarking(true)}>
              {t("invoice.title")}
            </Button>
          )
        }
      >
        <Lines rated={result} />
        {order && <OrderDetails order={order} />}
        <div className="bg-ui-bg-subtle text-ui-fg-muted txt-compact-xsmall flex items-center gap-x-2 px-6 py-2">
          <span className="shrink-0">{t("period.digest")}</span>
          <span className="truncate font-mono">{digest}</span>
          <Copy content={digest} variant="mini" className="shrink-0" />
        </div>
      </Section>
      {marking && <InvoiceForm result={result} onClose={() => setMarking(false)} />}
    </>
  )
}

export function Preview({ periodId }: { periodId: string }): ReactNode {
  const { t } = useWords()
  const preview = useUsage<PeriodPreview>(`/periods/${periodId}/preview`)
  return (
    <Section title={t("period.soFar")} hint={t("period.notFrozen")}>
      <Loaded query={preview}>{(rated) => <Lines rated={rated} />}</Loaded>
    </Section>
  )
}
