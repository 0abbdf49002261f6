import { EllipsisHorizontal } from "@medusajs/icons"
import { DropdownMenu, IconButton } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import { useNavigate } from "react-router-dom"
import type { SubjectOverview } from "../../../contracts/periods"
import { post, useSettings } from "../../lib/api"
import { useWords } from "../../lib/words"
import { ActionForm, Field, InputField, useConfirmed } from "../common/actions"
import { Choice } from "../common/controls"

type FormProps = { overview: SubjectOverview; onClose: () => void }

function GrantForm({ overview: { subject, quotas }, onClose }: FormProps): ReactNode {
  const { t } = useWords()
  const [chosen, setChosen] = useState("0")
  const [quantity, setQuantity] = useState("")
  const { meter, per } = quotas[Number(chosen)]
  const options = quotas.map((quota, index): [string, string] => [
    String(index),
    `${quota.meter} ${t(`quota.per.${quota.per}`)}`,
  ])
  return (
    <ActionForm
      name="grant"
      onClose={onClose}
      submit={(idempotencyKey) =>
        post("/grants", { subject, meter, per, quantity: Number(quantity), idempotencyKey })
      }
    >
      <Field label={t("grant.quota")}>
        <Choice
          className="w-full"
          label={t("grant.quota")}
          value={chosen}
          options={options}
          onChange={setChosen}
        />
      </Field>
      <InputField
        label={t("common.quantity")}
        type="number"
        min={1}
        required
        value={quantity}
        onChange={(event) => setQuantity(event.target.value)}
      />
    </ActionForm>
  )
}

function PlanForm({
  overview: { subject, subscription, period },
  plans,
  onClose,
}: FormProps & { plans: string[] }): ReactNode {
  const { t } = useWords()
  const [plan, setPlan] = useState(plans.find((name) => name === subscription?.plan) ?? plans[0])
  const [effective, setEffective] = useState("period_end")
  // Saving the plan that is running must not drop the prices agreed on top of it.
  const overrides = plan === subscription?.plan ? subscription.overrides : null
  const submit = (): Promise<unknown> =>
    plan
      ? post("/subscriptions", { subject, plan, overrides, effective })
      : post("/subscriptions/cancel", { subject, effective })
  const options = plans.map((name): [string, string] => [name, name])
  if (subscription) options.push(["", t("plan.cancel")])
  return (
    <ActionForm name="plan" onClose={onClose} submit={submit}>
      <Field label={t("common.plan")}>
        <Choice
          className="w-full"
          label={t("common.plan")}
          value={plan}
          options={options}
          onChange={setPlan}
        />
      </Field>
      {period && (
        <Field label={t("plan.effective")}>
          <Choice
            className="w-full"
            label={t("plan.effective")}
            value={effective}
            options={["period_end", "now"].map((when) => [when, t(`plan.${when}`)])}
            onChange={setEffective}
          />
        </Field>
      )}
      {subscription?.overrides && !overrides && (
        <p className="text-ui-tag-orange-text txt-small">{t("plan.dropsOverrides")}</p>
      )}
    </ActionForm>
  )
}

export function SubjectActions({ overview }: { overview: SubjectOverview }): ReactNode {
  const { t } = useWords()
  const navigate = useNavigate()
  const plans = useSettings().data?.plans ?? []
  const [form, setForm] = useState<"grant" | "plan" | null>(null)
  const { subject } = overview
  const clear = useConfirmed({
    name: "clear",
    danger: true,
    write: () => post("/clear-history", { subject }),
  })
  const erase = useConfirmed({
    name: "erase",
    danger: true,
    proof: subject,
    write: () => post("/erase", { subject }),
    onDone: () => navigate("/usage/subjects"),
  })
  return (
    <>
      <DropdownMenu modal={false}>
        <DropdownMenu.Trigger asChild>
          <IconButton size="small" aria-label={t("common.actions")} isLoading={clear.busy || erase.busy}>
            <EllipsisHorizontal />
          </IconButton>
        </DropdownMenu.Trigger>
        <DropdownMenu.Content align="end">
          <DropdownMenu.Item disabled={overview.quotas.length === 0} onClick={() => setForm("grant")}>
            {t("grant.title")}
          </DropdownMenu.Item>
          <DropdownMenu.Item disabled={plans.length === 0} onClick={() => setForm("plan")}>
            {t("plan.title")}
          </DropdownMenu.Item>
          <DropdownMenu.Separator />
          <DropdownMenu.Item onClick={clear.ask}>{t("clear.title")}</DropdownMenu.Item>
          <DropdownMenu.Item onClick={erase.ask} className="text-ui-fg-error">
            {t("erase.title")}
          </DropdownMenu.Item>
        </DropdownMenu.Content>
      </DropdownMenu>
      {form === "grant" && <GrantForm overview={overview} onClose={() => setForm(null)} />}
      {form === "plan" && <PlanForm overview={overview} plans={plans} onClose={() => setForm(null)} />}
    </>
  )
}
