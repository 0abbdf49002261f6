import { useState } from "react"
import type { ReactNode } from "react"
import { useNavigate } from "react-router-dom"
import type { Plan, PlanList, SavedPlan } from "../../../contracts/plans"
import { termsProblems } from "../../../core/rating/term-rules"
import { termsSchema } from "../../../core/rating/terms"
import type { Terms } from "../../../core/rating/terms"
import { get, post, useMeters } from "../../lib/api"
import { planUrl } from "../../lib/url"
import { useWords } from "../../lib/words"
import { done, isSame, Refusal, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { ActionScreen, Confirmation } from "../common/actions"
import { ChoiceField, InputField } from "../common/fields"
import { SampleBill } from "./sample"
import { TermsFields } from "./terms-fields"

const FIELD_NAMES: Record<string, string> = {
  currency: "common.currency",
  meter: "common.meter",
  limit: "quotas.limit",
  model: "rates.model.label",
  perTime: "rates.perTime.label",
  packageAmount: "rates.unitAmount",
}

/** What the server would refuse, by the server's own rules, each under the name of its field. */
function useProblems(terms: Partial<Terms>): string[] {
  const { t } = useWords()
  const meterNamed = useMeters()
  const nameOf = (key: PropertyKey, index: number, path: PropertyKey[]): string | string[] => {
    const [name, next] = [String(key), path[index + 1]]
    if (typeof key === "number") return []
    if (typeof next === "number") return t(`${name}.one`, { number: next + 1 })
    return t(FIELD_NAMES[name] ?? `${String(path[index - 2] ?? "terms")}.${name}`, { defaultValue: name })
  }
  const { error } = termsSchema.partial().safeParse(terms)
  const problems = error?.issues ?? termsProblems(terms, (meter) => meterNamed(meter).aggregation)
  return problems.map((problem) => {
    const isBlank = "code" in problem && problem.code === "invalid_type"
    return `${problem.path.flatMap(nameOf).join(", ")}: ${isBlank ? t("sample.missing") : problem.message}`
  })
}

/** Edits `plan`, or without one makes a new plan. */
export function PlanEditor({ plan, onClose }: { plan?: Plan; onClose: () => void }): ReactNode {
  const { t, number } = useWords()
  const navigate = useNavigate()
  const [opened] = useState(plan)
  const [typedName, setName] = useState(plan?.name ?? "")
  const [terms, setTerms] = useState<Partial<Terms>>(plan?.terms ?? { currency: "usd" })
  const [existing, setExisting] = useState("")
  const problems = useProblems(terms)
  const name = typedName.trim()
  const subscribers = plan?.subscribers ?? 0

  const submit = async (): Promise<Outcome> => {
    // A save replaces the whole terms, so it must not bury a version that this form has not seen.
    const current = (await get<PlanList>("/plans")).plans.find((one) => one.name === name)
    if (current && current.version !== opened?.version && !isSame(current.terms, terms))
      throw new Refusal(t(opened ? "editPlan.overtaken" : "newPlan.taken"))
    const saved = await post<SavedPlan>("/plans", { name, terms, existing: existing || undefined })
    const values = { name, version: saved.plan.version }
    return saved.changed ? done(t("plans.saved", values)) : unchanged(t("plans.same", values))
  }
  return (
    <ActionScreen
      name={plan ? "editPlan" : "newPlan"}
      values={{ name }}
      ready={!!name && problems.length === 0 && (subscribers === 0 || !!existing)}
      submit={submit}
      onClose={onClose}
      onDone={() => navigate(planUrl(name), { replace: !!plan })}
      side={<SampleBill terms={terms} problems={problems} />}
    >
      {!plan && (
        <InputField
          label={t("common.name")}
          maxLength={191}
          value={typedName}
          onChange={({ target }) => setName(target.value)}
        />
      )}
      {subscribers > 0 && (
        <ChoiceField
          label={t("editPlan.existing", { subscribers: number(subscribers) })}
          value={existing}
          options={[
            ["", t("editPlan.choose")],
            ["keep", t("plans.existing.keep")],
            ["next_period", t("plans.existing.next_period")],
          ]}
          onChange={setExisting}
        />
      )}
      <TermsFields terms={terms} onChange={setTerms} />
    </ActionScreen>
  )
}

export function ArchiveConfirmation({
  plan: { name },
  onClose,
}: {
  plan: Plan
  onClose: () => void
}): ReactNode {
  const { t } = useWords()
  const submit = async (): Promise<Outcome> => {
    const { changed } = await post<SavedPlan>("/plans/archive", { name })
    return changed ? done(t("archive.done")) : unchanged(t("archive.already"))
  }
  return <Confirmation name="archive" values={{ name }} submit={submit} onClose={onClose} />
}
