import { Checkbox, Input, Label } from "@medusajs/ui"
import { useId } from "react"
import type { ComponentProps, ReactNode } from "react"
import { useMeter } from "../../lib/api"
import { Choice } from "./controls"

function Field({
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

type QuantityProps = {
  label: string
  placeholder?: string
  meter: string
  /** This and the value given to `onChange` are whole, as stored. The value is undefined while it is not valid. */
  max?: number
  onChange: (quantity: number | undefined) => void
}

/** A quantity above zero, typed with its meter's decimals. */
export function QuantityField({
  meter,
  max = Number.MAX_SAFE_INTEGER,
  onChange,
  ...input
}: QuantityProps): ReactNode {
  const scale = 10 ** useMeter(meter).decimals
  return (
    <InputField
      {...input}
      type="number"
      min={1 / scale}
      step={1 / scale}
      max={max / scale}
      onChange={({ target }) =>
        onChange(target.value && target.validity.valid ? Math.round(target.valueAsNumber * scale) : undefined)
      }
    />
  )
}

export function ChoiceField(choice: ComponentProps<typeof Choice>): ReactNode {
  return (
    <Field label={choice.label}>
      <Choice className="w-full" {...choice} />
    </Field>
  )
}

type CheckProps = { label: string; checked: boolean; onChange: (checked: boolean) => void }

export function CheckField({ label, checked, onChange }: CheckProps): ReactNode {
  const id = useId()
  return (
    <div className="flex items-center gap-x-2">
      <Checkbox
        id={id}
        className="shrink-0"
        checked={checked}
        onCheckedChange={(state) => onChange(state === true)}
      />
      <Label size="small" htmlFor={id}>
        {label}
      </Label>
    </div>
  )
}
