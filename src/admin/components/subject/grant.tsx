import { useState } from "react"
import type { ReactNode } from "react"
import type { RevokedGrant } from "../../../contracts/limits"
import type { Grant, QuotaState } from "../../../contracts/quotas"
import { post } from "../../lib/api"
import { useQuantity } from "../../lib/quantities"
import { useWords } from "../../lib/words"
import { done, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { ActionForm, Confirmation } from "../common/actions"
import { ChoiceField, QuantityField } from "../common/fields"
import type { SubjectActionProps } from "./actions"
import { Quota } from "./standing"

const idOf = ({ meter, per }: QuotaState): string => `${per} ${meter}`

/** The quota that refuses calls comes first: the smallest share left, and of those a hard one. */
function byNeed(left: QuotaState, right: QuotaState): number {
  const shareLeft = ({ remaining, limit }: QuotaState): number => remaining / Math.max(1, limit)
  return shareLeft(left) - shareLeft(right) || Number(right.mode === "hard") - Number(left.mode === "hard")
}

export type MadeGrant = { subject: string; meter: string; quantity: number; idempotencyKey: string }

export function UndoGrant({
  grant: { quantity, ...grant },
  ...action
}: {
  grant: MadeGrant
  onClose: () => void
  onDone: () => void
}): ReactNode {
  const { t } = useWords()
  const values = { quantity: useQuantity()(grant.meter, quantity), meter: grant.meter }
  const submit = async (): Promise<Outcome> => {
    const { alreadyRevoked } = await post<RevokedGrant>("/grants/revoke", grant)
    return alreadyRevoked ? unchanged(t("undoGrant.already")) : done(t("undoGrant.done", values))
  }
  return <Confirmation name="undoGrant" subject={grant.subject} values={values} submit={submit} {...action} />
}

export function GrantForm({
  overview: { subject, quotas },
  onClose,
  onGranted,
}: SubjectActionProps & { onGranted: (grant: MadeGrant) => void }): ReactNode {
  const { t } = useWords()
  const written = useQuantity()
  const neediestFirst = quotas.toSorted(byNeed)
  const [chosen, setChosen] = useState(() => idOf(neediestFirst[0]))
  const [quantity, setQuantity] = useState<number>()
  const quota = neediestFirst.find((one) => idOf(one) === chosen)

  const choose = (id: string): void => {
    setChosen(id)
    setQuantity(undefined)
  }
  const submit = async (idempotencyKey: string): Promise<Outcome> => {
    const { meter, per } = quota!
    const { duplicate } = await post<Grant>("/grants", { subject, meter, per, quantity, idempotencyKey })
    onGranted({ subject, meter, quantity: quantity!, idempotencyKey })
    const values = { quantity: written(meter, quantity!), meter }
    return duplicate ? unchanged(t("grant.already", values)) : done(t("grant.done", values))
  }
  // A hard and a soft quota of one window share a counter, and so a grant.
  const options = new Map(quotas.map((one) => [idOf(one), `${one.meter} ${t(`quota.per.${one.per}`)}`]))
  return (
    <ActionForm
      name="grant"
      subject={subject}
      ready={!!quota && quantity !== undefined}
      submit={submit}
      onClose={onClose}
    >
      <ChoiceField label={t("grant.quota")} value={chosen} options={[...options]} onChange={choose} />
      {quota && <Quota quota={quota} />}
      {quota && (
        <QuantityField key={chosen} label={t("common.quantity")} meter={quota.meter} onChange={setQuantity} />
      )}
      {quota && quantity !== undefined && (
        <p>
          {t("grant.effect", {
            from: written(quota.meter, quota.limit),
            to: written(quota.meter, quota.limit + quantity),
          })}
        </p>
      )}
    </ActionForm>
  )
}
