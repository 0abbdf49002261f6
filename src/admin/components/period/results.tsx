import { Button, Copy, StatusBadge } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { ListedResult, PeriodPreview } from "../../../contracts/periods"
import { post, useUsage } from "../../lib/api"
import { useWords } from "../../lib/words"
import { ActionForm, InputField } from "../common/actions"
import { Loaded, Section } from "../common/section"
import { Lines } from "./lines"

function InvoiceForm({ result, onClose }: { result: ListedResult; onClose: () => void }): ReactNode {
  const { t } = useWords()
  const [invoiceId, setInvoiceId] = useState("")
  return (
    <ActionForm
      name="invoice"
      onClose={onClose}
      submit={() => post(`/results/${result.id}/invoiced`, { invoiceId: invoiceId.trim() || undefined })}
    >
      <InputField
        label={t("invoice.id")}
        value={invoiceId}
        onChange={(event) => setInvoiceId(event.target.value)}
      />
    </ActionForm>
  )
}

export function Result({ result }: { result: ListedResult }): ReactNode {
  const { t, instant } = useWords()
  const [marking, setMarking] = useState(false)
  const { revision, invoicedAt, invoiceId, digest } = result
  return (
    <>
      <Section
        title={revision === 0 ? t("period.result") : t("period.adjustment", { revision })}
        hint={t("period.frozen", { time: instant(result.closedAt) })}
        actions={
          invoicedAt ? (
            <StatusBadge color="green">
              {[t("invoice.invoiced"), invoiceId].filter(Boolean).join(": ")}
            </StatusBadge>
          ) : (
            <Button size="small" variant="secondary" onClick={() => setMarking(true)}>
              {t("invoice.title")}
            </Button>
          )
        }
      >
        <Lines rated={result} />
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
