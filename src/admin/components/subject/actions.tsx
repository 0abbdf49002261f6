import { EllipsisHorizontal } from "@medusajs/icons"
import { DropdownMenu, IconButton } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { SubjectOverview } from "../../../contracts/periods"
import { useSettings } from "../../lib/api"
import { useWords } from "../../lib/words"
import { ClearConfirmation, EraseConfirmation } from "./erasure"
import { GrantForm } from "./grant"
import { CancelForm, PlanForm } from "./subscription"

export type SubjectActionProps = { overview: SubjectOverview; onClose: () => void }

const FORMS = {
  grant: GrantForm,
  plan: PlanForm,
  cancel: CancelForm,
  clear: ClearConfirmation,
  erase: EraseConfirmation,
}

export function SubjectActions({ overview }: { overview: SubjectOverview }): ReactNode {
  const { t } = useWords()
  const plans = useSettings().data?.plans ?? []
  const [open, setOpen] = useState<keyof typeof FORMS | null>(null)
  const Form = open && FORMS[open]
  const item = (name: keyof typeof FORMS, possible = true): ReactNode => (
    <DropdownMenu.Item disabled={!possible} onClick={() => setOpen(name)}>
      {t(`${name}.title`)}
    </DropdownMenu.Item>
  )
  return (
    <>
      <DropdownMenu modal={false}>
        <DropdownMenu.Trigger asChild>
          <IconButton size="small" aria-label={t("common.actions")}>
            <EllipsisHorizontal />
          </IconButton>
        </DropdownMenu.Trigger>
        <DropdownMenu.Content align="end">
          {item("grant", overview.quotas.length > 0)}
          {item("plan", plans.length > 0)}
          {item("cancel", overview.subscription !== null)}
          <DropdownMenu.Separator />
          {item("clear")}
          {item("erase")}
        </DropdownMenu.Content>
      </DropdownMenu>
      {Form && <Form overview={overview} onClose={() => setOpen(null)} />}
    </>
  )
}
