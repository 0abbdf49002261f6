import { Alert } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { SubjectOverview, Subscription } from "../../../contracts/periods"
import { get, post, useSettings } from "../../lib/api"
import { useWords } from "../../lib/words"
import { done, isSame, Refusal, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { ActionForm } from "../common/actions"
import { CheckField, ChoiceField } from "../common/fields"
import type { SubjectActionProps } from "./actions"

type Effective = "period_end" | "now"

/** Sends a change only if the subscription is still the one on screen, so that it undoes nothing unseen. */
function useChange(
  { subject, subscription }: SubjectOverview,
  doneText: string,
  change: () => Promise<Subscription | null>,
): () => Promise<Outcome> {
  const { t } = useWords()
  return async () => {
    const current = await get<SubjectOverview>("/subject", { subject })
    if (!isSame(current.subscription, subscription)) throw new Refusal(t("errors.changed"))
    return isSame(await change(), subscription) ? unchanged(t("plan.unchanged")) : done(t(doneText))
  }
}

type TimingProps = {
  overview: SubjectOverview
  effective: Effective
  onChange: (effective: Effective) => void
}

/** When a change takes effect, and what that does to the running period. */
function Timing({ overview: { period, preview }, effective, onChange }: TimingProps): ReactNode {
  const { t, instant, money } = useWords()
  if (!period) return null
  const amount = preview ? money(preview.total, preview.currency) : "–"
  return (
    <>
      <ChoiceField
        label={t("plan.effective")}
        value={effective}
        options={["period_end", "now"].map((when) => [when, t(`plan.${when}`)])}
        onChange={(when) => onChange(when as Effective)}
      />
      <p>{t(`plan.effect.${effective}`, { time: instant(period.endsAt), amount })}</p>
    </>
  )
}

export function PlanForm({ overview, onClose }: SubjectActionProps): ReactNode {
  const { t, instant } = useWords()
  const plans = useSettings().data?.plans ?? []
  const { subject, subscription } = overview
  const { pending, endsAt } = subscription ?? {}
  const [plan, setPlan] = useState(plans.find((name) => name === (pending ?? subscription)?.plan) ?? plans[0])
  const [effective, setEffective] = useState<Effective>("period_end")
  const [keepsAgreed, setKeepsAgreed] = useState(true)
  const [withdraws, setWithdraws] = useState(false)

  // A change that is scheduled has agreed terms and a cycle of its own, which saving its plan again must not drop.
  const scheduled = pending?.plan === plan ? pending : null
  const agreed = (scheduled ?? subscription)?.overrides ?? null
  const submit = useChange(overview, "plan.done", () =>
    post("/subscriptions", {
      subject,
      plan,
      effective,
      overrides: keepsAgreed ? agreed : null,
      interval: scheduled?.interval,
      timeZone: scheduled?.timeZone,
      anchor: effective === "now" ? undefined : scheduled?.anchor,
    }),
  )
  // Saving what is already running starts no new period, whenever it takes effect.
  const isRunning = plan === subscription?.plan && !scheduled && (keepsAgreed || !agreed)
  return (
    <ActionForm name="plan" subject={subject} ready={!endsAt || withdraws} submit={submit} onClose={onClose}>
      {pending && (
        <Alert variant="warning">
          {t("plan.pending", { plan: pending.plan, time: instant(pending.startsAt) })}
        </Alert>
      )}
      {endsAt && <Alert variant="warning">{t("plan.cancelled", { time: instant(endsAt) })}</Alert>}
      {endsAt && <CheckField label={t("plan.withdraw")} checked={withdraws} onChange={setWithdraws} />}
      <ChoiceField
        label={t("common.plan")}
        value={plan}
        options={plans.map((name) => [name, name])}
        onChange={setPlan}
      />
      {agreed && (
        <>
          <CheckField label={t("plan.keepAgreed")} checked={keepsAgreed} onChange={setKeepsAgreed} />
          <pre className="text-ui-fg-subtle txt-compact-xsmall whitespace-pre-wrap font-mono">
            {JSON.stringify(agreed, null, 2)}
          </pre>
        </>
      )}
      {!isRunning && <Timing overview={overview} effective={effective} onChange={setEffective} />}
    </ActionForm>
  )
}

export function CancelForm({ overview, onClose }: SubjectActionProps): ReactNode {
  const { subject, subscription } = overview
  const [effective, setEffective] = useState<Effective>("period_end")
  const submit = useChange(overview, "cancel.done", async () => {
    const answer = await post<{ subscription: Subscription | null }>("/subscriptions/cancel", {
      subject,
      effective,
    })
    return answer.subscription
  })
  return (
    <ActionForm
      name="cancel"
      danger
      subject={subject}
      values={{ plan: subscription?.plan ?? "–" }}
      submit={submit}
      onClose={onClose}
    >
      <Timing overview={overview} effective={effective} onChange={setEffective} />
    </ActionForm>
  )
}
