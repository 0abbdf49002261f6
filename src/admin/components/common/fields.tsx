import { Checkbox, Input, Label } from "@medusajs/ui"
import { useId } from "react"
import type { ComponentProps, ReactNode } from "react"
import { currencyDecimals } from "../../../core/money"
import { useMeter, useSettings } from "../../lib/api"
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
    <div className="flex min-w-0 flex-col justify-end gap-y-2">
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

type NumberProps = Pick<ComponentProps<typeof Input>, "placeholder" | "required"> & {
  label: string
  decimals?: number
  /** These three and the value given to `onChange` are whole, as stored. */
  initial?: number | null
  min?: number
  max?: number
  /** Gets undefined while the field is empty, and NaN while it is not valid. */
  onChange: (value: number | undefined) => void
}

/** A whole number that is typed with some of its digits as decimals. */
export function NumberField({
  decimals = 0,
  initial,
  min = 0,
  max = Number.MAX_SAFE_INTEGER,
  onChange,
  ...input
}: NumberProps): ReactNode {
  const scale = 10 ** decimals
  return (
    <InputField
      {...input}
      // With other decimals the same text would mean another number, so it is written anew.
      key={decimals}
      type="number"
      defaultValue={
        Number.isFinite(initial) ? (initial! / scale).toFixed(initial! % scale ? decimals : 0) : ""
      }
      min={min / scale}
      step={1 / scale}
      max={max / scale}
      onChange={({ target: { value, validity, valueAsNumber } }) => {
        if (!value && !validity.badInput) onChange(undefined)
        else onChange(validity.valid ? Math.round(valueAsNumber * scale) : NaN)
      }}
    />
  )
}

/** Typed in major units, and given to `onChange` in minor ones. */
export function MoneyField({
  label,
  currency,
  ...field
}: Omit<NumberProps, "decimals"> & { currency: string }): ReactNode {
  const code = currency && ` (${currency.toUpperCase()})`
  return <NumberField {...field} label={label + code} decimals={currencyDecimals(currency)} />
}

type TextProps = { label: string; value: string; onChange: (value: string) => void }

export function CurrencyField({ label, value, onChange }: TextProps): ReactNode {
  return (
    <InputField
      label={label}
      pattern="[A-Za-z]{3}"
      maxLength={3}
      value={value.toUpperCase()}
      onChange={({ target }) => onChange(target.value.toLowerCase())}
    />
  )
}

/** Suggests the declared meters. Any other name is a meter too. */
export function MeterField({ label, value, onChange }: TextProps): ReactNode {
  const list = useId()
  const meters = useSettings().data?.meters ?? []
  return (
    <>
      <InputField
        label={label}
        required
        list={list}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
      <datalist id={list}>
        {meters.map(({ meter }) => (
          <option key={meter} value={meter} />
        ))}
      </datalist>
    </>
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
export function QuantityField({ meter, onChange, ...field }: QuantityProps): ReactNode {
  const { decimals } = useMeter(meter)
  return (
    <NumberField
      {...field}
      decimals={decimals}
      min={1}
      onChange={(quantity) => onChange(quantity || undefined)}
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
