import { Alert, Button, Drawer, Input, Label, toast, usePrompt } from "@medusajs/ui"
import { useId, useState } from "react"
import type { ComponentProps, ReactNode } from "react"
import { useWrite } from "../../lib/api"
import { useWords } from "../../lib/words"

type FormProps = {
  /** The prefix of its texts: `title`, `description` and `done`. */
  name: string
  values?: Record<string, string>
  /** The key is the same for every attempt from one opening of the form, so that a retry counts once. */
  submit: (idempotencyKey: string) => Promise<unknown>
  onClose: () => void
  children: ReactNode
}

export function ActionForm({ name, values, submit, onClose, children }: FormProps): ReactNode {
  const { t } = useWords()
  // Not randomUUID, which a dashboard served over plain HTTP lacks.
  const [idempotencyKey] = useState(() => `dashboard-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`)
  const write = useWrite(() => submit(idempotencyKey))
  const onSuccess = (): void => {
    toast.success(t(`${name}.done`))
    onClose()
  }
  return (
    <Drawer open onOpenChange={onClose}>
      <Drawer.Content>
        <form
          className="flex flex-1 flex-col overflow-hidden"
          onSubmit={(event) => {
            event.preventDefault()
            write.mutate(undefined, { onSuccess })
          }}
        >
          <Drawer.Header>
            <Drawer.Title>{t(`${name}.title`)}</Drawer.Title>
          </Drawer.Header>
          <Drawer.Body className="flex flex-col gap-y-4 overflow-y-auto">
            <Drawer.Description className="text-ui-fg-subtle txt-small">
              {t(`${name}.description`, values)}
            </Drawer.Description>
            {children}
            {write.error && (
              <Alert variant="error" role="alert">
                {write.error.message}
              </Alert>
            )}
          </Drawer.Body>
          <Drawer.Footer>
            <Button type="button" size="small" variant="secondary" onClick={onClose}>
              {t("common.cancel")}
            </Button>
            <Button type="submit" size="small" isLoading={write.isPending}>
              {t("common.save")}
            </Button>
          </Drawer.Footer>
        </form>
      </Drawer.Content>
    </Drawer>
  )
}

export function Field({
  label,
  htmlFor,
  children,
}: {
  label: string
  htmlFor?: string
  children: ReactNode
}): ReactNode {
  return (
    <div className="flex flex-col gap-y-2">
      <Label size="small" weight="plus" htmlFor={htmlFor}>
        {label}
      </Label>
      {children}
    </div>
  )
}

export function InputField({ label, ...input }: { label: string } & ComponentProps<typeof Input>): ReactNode {
  const id = useId()
  return (
    <Field label={label} htmlFor={id}>
      <Input id={id} {...input} />
    </Field>
  )
}

type Confirmed = {
  /** The prefix of its texts: `title`, `description`, `confirm` and `done`. */
  name: string
  write: () => Promise<unknown>
  danger?: boolean
  /** What has to be typed before it can be confirmed. */
  proof?: string
  onDone?: () => void
}

/** A write that cannot be undone, and so asks first. */
export function useConfirmed({ name, write, danger, proof, onDone }: Confirmed): {
  ask: () => Promise<void>
  busy: boolean
} {
  const { t } = useWords()
  const prompt = usePrompt()
  const mutation = useWrite(write)
  const ask = async (): Promise<void> => {
    const confirmed = await prompt({
      title: t(`${name}.title`),
      description: t(`${name}.description`),
      confirmText: t(`${name}.confirm`),
      cancelText: t("common.cancel"),
      variant: danger ? "danger" : "confirmation",
      verificationText: proof,
      verificationInstruction: t("common.typeToConfirm"),
    })
    if (!confirmed) return
    try {
      toast.success(t((await mutation.mutateAsync()) === null ? "common.unchanged" : `${name}.done`))
      onDone?.()
    } catch (error) {
      toast.error((error as Error).message)
    }
  }
  return { ask, busy: mutation.isPending }
}
