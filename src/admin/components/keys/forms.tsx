import { useState } from "react"
import type { ReactNode } from "react"
import type { NewProducerKey, ProducerKey } from "../../../contracts/producers"
import { post } from "../../lib/api"
import { useWords } from "../../lib/words"
import { done } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { ActionForm, Confirmation } from "../common/actions"
import { CheckField, InputField, MeterField } from "../common/fields"
import { Rows } from "../common/rows"

export function KeyForm({
  onCreated,
  onClose,
}: {
  onCreated: (key: NewProducerKey) => void
  onClose: () => void
}): ReactNode {
  const { t } = useWords()
  const [title, setTitle] = useState("")
  const [can, setCan] = useState(["record"])
  const [meters, setMeters] = useState<string[]>([])
  const submit = async (): Promise<Outcome> => {
    onCreated(await post("/producer-keys", { title, can, meters: meters.length > 0 ? meters : null }))
    return done(t("newKey.done"))
  }
  return (
    <ActionForm name="newKey" ready={!!title.trim() && can.length > 0} submit={submit} onClose={onClose}>
      <InputField
        label={t("common.name")}
        maxLength={191}
        value={title}
        onChange={({ target }) => setTitle(target.value)}
      />
      {["record", "decide"].map((ability) => (
        <CheckField
          key={ability}
          label={t(`keys.can.${ability}`)}
          checked={can.includes(ability)}
          onChange={(checked) => setCan(checked ? [...can, ability] : can.filter((one) => one !== ability))}
        />
      ))}
      <p className="text-ui-fg-subtle">{t("newKey.meters")}</p>
      <Rows name="keys.meters" rows={meters} blank="" onChange={setMeters}>
        {(meter, replace) => (
          <div className="col-span-full">
            <MeterField label={t("common.meter")} value={meter} onChange={replace} />
          </div>
        )}
      </Rows>
    </ActionForm>
  )
}

export function RevokeConfirmation({
  producerKey: { id, title, redacted },
  onClose,
}: {
  producerKey: ProducerKey
  onClose: () => void
}): ReactNode {
  const { t, instant } = useWords()
  const submit = async (): Promise<Outcome> => {
    const { revokedAt } = await post<ProducerKey>(`/producer-keys/${id}/revoke`)
    return done(t("revoke.done", { time: instant(revokedAt!) }))
  }
  return <Confirmation name="revoke" danger values={{ title, redacted }} submit={submit} onClose={onClose} />
}
