import { Alert } from "@medusajs/ui"
import type { UseQueryResult } from "@tanstack/react-query"
import { useState } from "react"
import type { ReactNode } from "react"
import type { SubjectOverview, Subscription } from "../../../contracts/periods"
import type { ChangePreview } from "../../../contracts/plan-changes"
import { get, post, useSettings, useUsage } from "../../lib/api"
import { useWords } from "../../lib/words"
import { done, isSame, Refusal, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { ActionForm } from "../common/actions"
import { CheckField, ChoiceField } from "../common/fields"
import { Fact, Loaded } from "../common/section"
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

type TimingProps = { effective: Effective; onChange: (effective: Effective) => void }

function Timing({ effective, onChange }: TimingProps): ReactNode {
  const { t } = useWords()
  return (
    <ChoiceField
      label={t("plan.effective")}
      value={effective}
      options={["period_end", "now"].map((when) => [when, t(`plan.${when}`)])}
      onChange={(when) => onChange(when as Effective)}
    />
  )
}

/** What the server would do with `change`, which is the very body that the form then sends. */
function usePreview(change: object, enabled = true): UseQueryResult<ChangePreview> {
  const path = "/subscriptions/preview"
  return useUsage(path, { change: JSON.stringify(change) }, { enabled, queryFn: () => post(path, change) })
}

function Consequences({ preview }: { preview: UseQueryResult<ChangePreview> }): ReactNode {
  const { t, instant, money, span } = useWords()
  return (
    <div className="divide-y rounded-lg border">
      <Loaded query={preview}>
        {({ effectiveAt, billedAtOnce, nextBase }) => (
          <>
            <Fact label={t("plan.date")}>{instant(effectiveAt)}</Fact>
            {billedAtOnce.length === 0 && <Fact label={t("plan.atOnce")}>{t("plan.nothing")}</Fact>}
            {billedAtOnce.map((bill, index) => (
              <Fact key={index} label={t("plan.atOnce")}>
                {t(`plan.bill.${bill.kind}`, {
                  amount: money(bill.total, bill.currency),
                  period: span(bill),
                })}
              </Fact>
            ))}
            {nextBase && nextBase.amount > 0 && (
              <Fact label={t("plan.nextBase")}>
                {t("plan.billedOn", {
                  amount: money(nextBase.amount, nextBase.currency),
                  time: instant(nextBase.billedAt),
                })}
              </Fact>
            )}
          </>
        )}
      </Loaded>
    </div>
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
  const change = {
    subject,
    plan,
    effective,
    overrides: keepsAgreed ? agreed : null,
    interval: scheduled?.interval,
    timeZone: scheduled?.timeZone,
    anchor: effective === "now" ? undefined : scheduled?.anchor,
  }
  const submit = useChange(overview, "plan.done", () => post("/subscriptions", change))
  // Saving what is already running starts no new period, whenever it takes effect.
  const isRunning = plan === subscription?.plan && !scheduled && (keepsAgreed || !agreed)
  const preview = usePreview(change, !isRunning)
  const ready = (!endsAt || withdraws) && (isRunning || preview.data !== undefined)
  return (
    <ActionForm name="plan" subject={subject} ready={ready} submit={submit} onClose={onClose}>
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
      {!isRunning && overview.period && <Timing effective={effective} onChange={setEffective} />}
      {!isRunning && <Consequences preview={preview} />}
    </ActionForm>
  )
}

export function CancelForm({ overview, onClose }: SubjectActionProps): ReactNode {
  const { subject, subscription } = overview
  const [effective, setEffective] = useState<Effective>("period_end")
  const preview = usePreview({ subject, effective })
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
      ready={preview.data !== undefined}
      subject={subject}
      values={{ plan: subscription?.plan ?? "–" }}
      submit={submit}
      onClose={onClose}
    >
      {overview.period && <Timing effective={effective} onChange={setEffective} />}
      <Consequences preview={preview} />
    </ActionForm>
  )
}
