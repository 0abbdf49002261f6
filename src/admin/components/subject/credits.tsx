import { Button, StatusBadge } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { Balance, Credit, GrantedCredit, VoidedCredit } from "../../../contracts/credits"
import { post } from "../../lib/api"
import { iso } from "../../lib/time"
import { useWords } from "../../lib/words"
import { done, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { ActionForm } from "../common/actions"
import { CheckField, CurrencyField, InputField, MoneyField } from "../common/fields"
import { Empty, Section } from "../common/section"
import type { SubjectActionProps } from "./actions"

const SHOWN_AT_FIRST = 5

export function CreditForm({
  overview: { subject, period, balance },
  onClose,
}: SubjectActionProps): ReactNode {
  const { t, money, instant } = useWords()
  const billedIn = period?.currency?.toLowerCase()
  const [currency, setCurrency] = useState(billedIn ?? balance?.currency ?? "")
  const [amount, setAmount] = useState<number>()
  const [expiry, setExpiry] = useState("")
  const [paid, setPaid] = useState(false)
  const ready = !!amount && /^[a-z]{3}$/i.test(currency)
  const submit = async (idempotencyKey: string): Promise<Outcome> => {
    const expiresAt = expiry ? iso(Date.parse(expiry)) : undefined
    const credit = await post<GrantedCredit>("/credits", {
      subject,
      amount,
      currency,
      expiresAt,
      paid,
      idempotencyKey,
    })
    const values = { amount: money(credit.amount, credit.currency), time: instant(credit.appliesFrom) }
    return credit.duplicate ? unchanged(t("credit.already", values)) : done(t("credit.done", values))
  }
  return (
    <ActionForm name="credit" subject={subject} ready={ready} submit={submit} onClose={onClose}>
      <CurrencyField label={t("common.currency")} value={currency} onChange={setCurrency} />
      <MoneyField
        label={t("common.amount")}
        currency={currency}
        min={1}
        initial={amount}
        onChange={setAmount}
      />
      <InputField
        label={t("credit.expiry")}
        type="date"
        max="9999-12-31"
        value={expiry}
        onChange={({ target }) => setExpiry(target.value)}
      />
      <CheckField label={t("credit.paid")} checked={paid} onChange={setPaid} />
      {ready && <p>{t("credit.effect", { amount: money(amount, currency) })}</p>}
      {ready && billedIn && billedIn !== currency.toLowerCase() && (
        <p className="text-ui-fg-error">{t("credit.otherCurrency", { currency: billedIn.toUpperCase() })}</p>
      )}
    </ActionForm>
  )
}

function VoidForm({
  subject,
  credit,
  onClose,
}: {
  subject: string
  credit: Credit
  onClose: () => void
}): ReactNode {
  const { t, money } = useWords()
  const { id: creditId, currency, remaining } = credit
  const [amount, setAmount] = useState<number>()
  const submit = async (idempotencyKey: string): Promise<Outcome> => {
    const { taken, duplicate } = await post<VoidedCredit>("/credits/void", {
      creditId,
      amount,
      idempotencyKey,
    })
    const values = { amount: money(taken, currency) }
    if (taken === 0) return unchanged(t("void.nothing"))
    return duplicate ? unchanged(t("void.already", values)) : done(t("void.done", values))
  }
  return (
    <ActionForm
      name="void"
      danger
      subject={subject}
      values={{ amount: money(credit.amount, currency), left: money(remaining, currency) }}
      submit={submit}
      onClose={onClose}
    >
      <MoneyField
        label={t("common.amount")}
        placeholder={t("correct.all")}
        currency={currency}
        min={1}
        onChange={setAmount}
      />
    </ActionForm>
  )
}

function CreditRow({ credit, onVoid }: { credit: Credit; onVoid: () => void }): ReactNode {
  const { t, money, instant } = useWords()
  const { currency, status, source, expiresAt } = credit
  const notes = [
    t(source === "included" ? "credits.included" : credit.paid ? "credits.paid" : "credits.free"),
    ...(["drawn", "expired", "voided"] as const).map(
      (part) => credit[part] > 0 && `${t(`credits.${part}`)}: ${money(credit[part], currency)}`,
    ),
    status === "scheduled" && t("credits.from", { time: instant(credit.effectiveAt) }),
    expiresAt && t("credits.until", { time: instant(expiresAt) }),
  ]
  return (
    <div className="txt-compact-small flex flex-col gap-y-1.5 px-6 py-3">
      <div className="flex flex-wrap items-center gap-2">
        <span className="mr-auto tabular-nums">
          {t("credits.left", {
            left: money(credit.remaining, currency),
            amount: money(credit.amount, currency),
          })}
        </span>
        <StatusBadge color={status === "active" ? "green" : "grey"}>
          {t(`credits.status.${status}`)}
        </StatusBadge>
      </div>
      <div className="flex items-center justify-between gap-x-2">
        <span className="text-ui-fg-muted txt-compact-xsmall">{notes.filter(Boolean).join(" · ")}</span>
        {source === "granted" && credit.remaining > 0 && (
          <Button size="small" variant="secondary" className="shrink-0" onClick={onVoid}>
            {t("void.action")}
          </Button>
        )}
      </div>
    </div>
  )
}

export function Credits({ subject, balance: { credits } }: { subject: string; balance: Balance }): ReactNode {
  const { t } = useWords()
  const [voiding, setVoiding] = useState<string | null>(null)
  const [showsAll, setShowsAll] = useState(false)
  const shown = credits
    .toReversed()
    .filter(({ remaining }, index) => showsAll || remaining > 0 || index < SHOWN_AT_FIRST)
  const toVoid = credits.find(({ id }) => id === voiding)
  const all = shown.length < credits.length && (
    <Button size="small" variant="transparent" onClick={() => setShowsAll(true)}>
      {t("common.showAll")}
    </Button>
  )
  return (
    <Section title={t("credits.title")} actions={all}>
      {credits.length === 0 && <Empty title={t("credits.empty")} />}
      {shown.map((credit) => (
        <CreditRow key={credit.id} credit={credit} onVoid={() => setVoiding(credit.id)} />
      ))}
      {toVoid && <VoidForm subject={subject} credit={toVoid} onClose={() => setVoiding(null)} />}
    </Section>
  )
}
