import { defineRouteConfig } from "@medusajs/admin-sdk"
import { Button, Copy, StatusBadge } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { NewProducerKey, ProducerKey, ProducerKeyPage } from "../../../../contracts/producers"
import { List } from "../../../components/common/list"
import { usePages } from "../../../components/common/pages"
import { Empty, Label, Loaded, Section } from "../../../components/common/section"
import { KeyForm, RevokeConfirmation } from "../../../components/keys/forms"
import { useWords } from "../../../lib/words"

const KeysPage = (): ReactNode => {
  const { t, instant } = useWords()
  const { page, pager } = usePages<ProducerKeyPage>("/producer-keys", { limit: 20 })
  const [creating, setCreating] = useState(false)
  const [created, setCreated] = useState<NewProducerKey | null>(null)
  const [revoking, setRevoking] = useState<ProducerKey | null>(null)
  const button = (text: string, onClick: () => void): ReactNode => (
    <Button size="small" variant="secondary" onClick={onClick}>
      {t(text)}
    </Button>
  )
  const status = (key: ProducerKey): ReactNode =>
    key.revokedAt ? (
      <StatusBadge color="grey" title={instant(key.revokedAt)}>
        {t("keys.revoked")}
      </StatusBadge>
    ) : (
      button("revoke.action", () => setRevoking(key))
    )
  return (
    <div className="flex flex-col gap-3">
      {created && (
        <Section
          title={t("keys.token", { title: created.title })}
          hint={t("keys.tokenHint")}
          actions={button("keys.hide", () => setCreated(null))}
        >
          <div className="txt-compact-small flex items-center gap-x-2 px-6 py-4">
            <code className="min-w-0 select-all font-mono wrap-anywhere">{created.token}</code>
            <Copy content={created.token} className="shrink-0" />
          </div>
        </Section>
      )}
      <Section
        level="h1"
        title={t("keys.title")}
        hint={t("keys.hint")}
        actions={button("newKey.title", () => setCreating(true))}
      >
        <Loaded query={page}>
          {({ producerKeys }) =>
            producerKeys.length === 0 ? (
              <Empty title={t("keys.empty")} />
            ) : (
              <List
                rows={producerKeys}
                columns={[
                  {
                    title: t("common.name"),
                    cell: ({ title }) => <span className="text-ui-fg-base">{title}</span>,
                  },
                  {
                    title: t("events.key"),
                    cell: ({ redacted }) => <span className="font-mono">{redacted}</span>,
                  },
                  {
                    title: t("keys.may"),
                    cell: ({ can }) => can.map((one) => <div key={one}>{t(`keys.can.${one}`)}</div>),
                  },
                  {
                    title: t("subjects.meters"),
                    cell: ({ meters }) => meters?.join(", ") ?? t("keys.anyMeter"),
                  },
                  { title: t("keys.created"), cell: ({ createdAt }) => instant(createdAt) },
                  { title: t("common.actions"), numeric: true, cell: status },
                ]}
              />
            )
          }
        </Loaded>
        {pager}
      </Section>
      {creating && <KeyForm onCreated={setCreated} onClose={() => setCreating(false)} />}
      {revoking && <RevokeConfirmation producerKey={revoking} onClose={() => setRevoking(null)} />}
    </div>
  )
}

export const config = defineRouteConfig({ label: "keys.title", translationNs: "usage", rank: 6 })

export const handle = { breadcrumb: (): ReactNode => <Label name="keys.title" /> }

export default KeysPage
