import { Button, Drawer, Prompt, toast } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode, SyntheticEvent } from "react"
import { statusOf } from "../../lib/api"
import { useWords } from "../../lib/words"
import { Refusal, useWrite } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { Failure } from "./failure"
import { SubjectLabel } from "./subject-name"

type ActionProps = {
  /** The prefix of its texts: `title`, `description` and `submit`. */
  name: string
  values?: Record<string, string>
  /** Whom it concerns. */
  subject?: string
  /** The key is the same for every attempt from one opening of the form, so that a retry counts once. */
  submit: (idempotencyKey: string) => Promise<Outcome>
  /** False while something that the user has to see or confirm first is missing. */
  ready?: boolean
  danger?: boolean
  onClose: () => void
  onDone?: () => void
  children?: ReactNode
}

type Action = {
  onSubmit: (event: SyntheticEvent) => void
  leave: () => void
  body: ReactNode
  buttons: ReactNode
}

/** What a form and a confirmation share. Either closes only once the server has said what happened. */
function useAction({
  name,
  subject,
  submit,
  ready = true,
  danger,
  onClose,
  onDone,
  children,
}: ActionProps): Action {
  const { t } = useWords()
  // Not randomUUID, which a dashboard served over plain HTTP lacks.
  const [idempotencyKey] = useState(() => `dashboard-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`)
  const { mutate, isPending, error } = useWrite(() => submit(idempotencyKey))
  const onSuccess = ({ changed, message }: Outcome): void => {
    toast[changed ? "success" : "info"](message)
    onClose()
    onDone?.()
  }
  // Leaving would look like calling off a write that is already on its way.
  const leave = (): void => void (isPending || onClose())
  // Without a refusal, the write may have been stored and only its answer lost.
  const refused = error instanceof Refusal || (statusOf(error) ?? 500) < 500
  return {
    leave,
    onSubmit(event) {
      event.preventDefault()
      mutate(undefined, { onSuccess })
    },
    body: (
      <>
        {subject && (
          <div className="bg-ui-bg-subtle txt-compact-small rounded-lg border px-3 py-2">
            <SubjectLabel subject={subject} />
          </div>
        )}
        {children}
        {error && <Failure title={t(refused ? "errors.notSaved" : "errors.unconfirmed")} error={error} />}
      </>
    ),
    buttons: (
      <>
        <Button type="button" size="small" variant="secondary" disabled={isPending} onClick={leave}>
          {t("common.back")}
        </Button>
        <Button
          type="submit"
          size="small"
          variant={danger ? "danger" : "primary"}
          disabled={!ready}
          isLoading={isPending}
        >
          {t(`${name}.submit`)}
        </Button>
      </>
    ),
  }
}

/** A write with fields to fill in. */
export function ActionForm(props: ActionProps): ReactNode {
  const { t } = useWords()
  const { onSubmit, leave, body, buttons } = useAction(props)
  return (
    <Drawer open onOpenChange={leave}>
      <Drawer.Content>
        <form className="flex flex-1 flex-col overflow-hidden" onSubmit={onSubmit}>
          <Drawer.Header>
            <Drawer.Title>{t(`${props.name}.title`)}</Drawer.Title>
          </Drawer.Header>
          <Drawer.Body className="txt-small flex flex-col gap-y-4 overflow-y-auto wrap-anywhere">
            <Drawer.Description className="text-ui-fg-subtle txt-small">
              {t(`${props.name}.description`, props.values)}
            </Drawer.Description>
            {body}
          </Drawer.Body>
          <Drawer.Footer>{buttons}</Drawer.Footer>
        </form>
      </Drawer.Content>
    </Drawer>
  )
}

/** A write that cannot be undone, and so asks first. */
export function Confirmation(props: ActionProps): ReactNode {
  const { t } = useWords()
  const { onSubmit, leave, body, buttons } = useAction(props)
  return (
    <Prompt open onOpenChange={leave}>
      {/* Left alone it would focus a Prompt.Cancel, which this lacks, and the keyboard would stay on the page. */}
      <Prompt.Content
        className="max-h-full overflow-y-auto wrap-anywhere"
        onOpenAutoFocus={({ target }) => (target as HTMLElement).focus()}
      >
        <form onSubmit={onSubmit}>
          <Prompt.Header>
            <Prompt.Title>{t(`${props.name}.title`)}</Prompt.Title>
            <Prompt.Description>{t(`${props.name}.description`, props.values)}</Prompt.Description>
          </Prompt.Header>
          <div className="txt-small flex flex-col gap-y-4 px-6 pt-4">{body}</div>
          <Prompt.Footer>{buttons}</Prompt.Footer>
        </form>
      </Prompt.Content>
    </Prompt>
  )
}
