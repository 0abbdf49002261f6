import { useState } from "react"
import type { ReactNode } from "react"
import { useNavigate } from "react-router-dom"
import { findSubject, post } from "../../lib/api"
import { useSubjectName } from "../../lib/customers"
import { useWords } from "../../lib/words"
import { done, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { Confirmation } from "../common/actions"
import { InputField } from "../common/fields"
import type { SubjectActionProps } from "./actions"

/** The server answers alike whether or not there was anything to delete, so that is looked up first. */
function useDeletion(subject: string, path: string, doneText: string): () => Promise<Outcome> {
  const { t } = useWords()
  const name = useSubjectName(subject)
  return async () => {
    const known = await findSubject(subject)
    await post(path, { subject })
    return known ? done(t(doneText)) : unchanged(t("subject.unknown", { name }))
  }
}

export function ClearConfirmation({ overview: { subject }, onClose }: SubjectActionProps): ReactNode {
  const submit = useDeletion(subject, "/clear-history", "clear.done")
  return <Confirmation name="clear" danger subject={subject} submit={submit} onClose={onClose} />
}

export function EraseConfirmation({
  overview: { subject, preview },
  onClose,
}: SubjectActionProps): ReactNode {
  const { t, money } = useWords()
  const navigate = useNavigate()
  const [typed, setTyped] = useState("")
  return (
    <Confirmation
      name="erase"
      danger
      subject={subject}
      ready={typed.trim() === subject}
      submit={useDeletion(subject, "/erase", "erase.done")}
      onClose={onClose}
      onDone={() => navigate("/usage/subjects")}
    >
      {preview && <p>{t("erase.owed", { amount: money(preview.total, preview.currency) })}</p>}
      <InputField
        label={t("common.typeToConfirm", { text: subject })}
        autoComplete="off"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
    </Confirmation>
  )
}
