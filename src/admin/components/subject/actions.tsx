import { EllipsisHorizontal } from "@medusajs/icons"
import { Button, DropdownMenu, IconButton } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { SubjectOverview } from "../../../contracts/periods"
import { useSettings } from "../../lib/api"
import { useWords } from "../../lib/words"
import { CreditForm } from "./credits"
import { ClearConfirmation, EraseConfirmation } from "./erasure"
import { GrantForm, UndoGrant } from "./grant"
import type { MadeGrant } from "./grant"
import { LimitsForm } from "./limits"
import { CancelForm, PlanForm } from "./subscription"

export type SubjectActionProps = { overview: SubjectOverview; onClose: () => void }

const FORMS = {
  grant: GrantForm,
  credit: CreditForm,
  limits: LimitsForm,
  plan: PlanForm,
  cancel: CancelForm,
  clear: ClearConfirmation,
  erase: EraseConfirmation,
}

export function SubjectActions({ overview }: { overview: SubjectOverview }): ReactNode {
  const { t } = useWords()
  const plans = useSettings().data?.plans ?? []
  const [open, setOpen] = useState<keyof typeof FORMS | null>(null)
  const [grant, setGrant] = useState<MadeGrant | null>(null)
  const [undoing, setUndoing] = useState(false)
  const Form = open && FORMS[open]
  const item = (name: keyof typeof FORMS, possible = true): ReactNode => (
    <DropdownMenu.Item disabled={!possible} onClick={() => setOpen(name)}>
      {t(`${name}.title`)}
    </DropdownMenu.Item>
  )
  return (
    <>
      {grant && (
        <Button size="small" variant="secondary" onClick={() => setUndoing(true)}>
          {t("undoGrant.title")}
        </Button>
      )}
      <DropdownMenu modal={false}>
        <DropdownMenu.Trigger asChild>
          <IconButton size="small" aria-label={t("common.actions")}>
            <EllipsisHorizontal />
          </IconButton>
        </DropdownMenu.Trigger>
        <DropdownMenu.Content align="end">
          {item("grant", overview.quotas.length > 0)}
          {item("credit")}
          {item("limits")}
          {item("plan", plans.length > 0)}
          {item("cancel", overview.subscription !== null)}
          <DropdownMenu.Separator />
          {item("clear")}
          {item("erase")}
        </DropdownMenu.Content>
      </DropdownMenu>
      {Form && <Form overview={overview} onClose={() => setOpen(null)} onGranted={setGrant} />}
      {grant && undoing && (
        <UndoGrant grant={grant} onClose={() => setUndoing(false)} onDone={() => setGrant(null)} />
      )}
    </>
  )
}
