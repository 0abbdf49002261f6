import { Button, Drawer, FocusModal, Heading, Prompt, toast } from "@medusajs/ui"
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

// The end of a long form, where its error appears, may be off the screen.
const scrollTo = (element: HTMLElement | null): void => void element?.scrollIntoView({ block: "nearest" })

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
      if (ready) mutate(undefined, { onSuccess })
    },
    body: (
      <>
        {subject && (
          <div className="bg-ui-bg-subtle txt-compact-small rounded-lg border px-3 py-2">
            <SubjectLabel subject={subject} />
          </div>
        )}
        {children}
        {error && (
          <div ref={scrollTo}>
            <Failure title={t(refused ? "errors.notSaved" : "errors.unconfirmed")} error={error} />
          </div>
        )}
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

/** A form that takes the whole screen, with `side` next to its fields. */
export function ActionScreen({ side, ...props }: ActionProps & { side: ReactNode }): ReactNode {
  const { t } = useWords()
  const { onSubmit, leave, body, buttons } = useAction(props)
  return (
    <FocusModal open onOpenChange={leave}>
      <FocusModal.Content>
        <form className="flex flex-1 flex-col overflow-hidden" onSubmit={onSubmit}>
          <FocusModal.Header />
          <FocusModal.Body className="txt-small grid grid-cols-1 overflow-y-auto wrap-anywhere lg:grid-cols-2 lg:overflow-hidden">
            <div className="flex flex-col gap-y-4 p-6 lg:overflow-y-auto">
              <FocusModal.Title asChild>
                <Heading className="text-lg">{t(`${props.name}.title`, props.values)}</Heading>
              </FocusModal.Title>
              <FocusModal.Description className="text-ui-fg-subtle">
                {t(`${props.name}.description`, props.values)}
              </FocusModal.Description>
              {body}
            </div>
            <div className="bg-ui-bg-subtle p-3 lg:overflow-y-auto lg:border-l lg:p-6">{side}</div>
          </FocusModal.Body>
          <FocusModal.Footer>{buttons}</FocusModal.Footer>
        </form>
      </FocusModal.Content>
    </FocusModal>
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
