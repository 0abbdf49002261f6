import { ArrowUpMini, Trash } from "@medusajs/icons"
import { Button, IconButton } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import { useWords } from "../../lib/words"

export const FIELD_GRID = "grid grid-cols-2 gap-3"

type RowsProps<Row> = {
  /** The prefix of its texts: `one` and `add`. */
  name: string
  rows: Row[]
  blank: Row
  /** Where a new row goes. By default it is the last. */
  addAt?: number
  /** Their order matters, so a row can be moved. */
  ordered?: boolean
  onChange: (rows: Row[]) => void
  children: (row: Row, replace: (row: Row) => void) => ReactNode
}

/** A list in a form, with a group of fields for each row. */
export function Rows<Row>({
  name,
  rows,
  blank,
  addAt = rows.length,
  ordered,
  onChange,
  children,
}: RowsProps<Row>): ReactNode {
  const { t } = useWords()
  // Fields keep their own text, which has to stay with its row when another is added or removed.
  const [keys, setKeys] = useState(() => rows.map((_, index) => index))
  const add = (): void => {
    setKeys(keys.toSpliced(addAt, 0, Math.max(0, ...keys) + 1))
    onChange(rows.toSpliced(addAt, 0, blank))
  }
  const moveUp = (index: number): void => {
    setKeys(keys.toSpliced(index - 1, 2, keys[index], keys[index - 1]))
    onChange(rows.toSpliced(index - 1, 2, rows[index], rows[index - 1]))
  }
  const remove = (index: number): void => {
    setKeys(keys.toSpliced(index, 1))
    onChange(rows.toSpliced(index, 1))
  }
  return (
    <div className="col-span-full flex flex-col gap-y-3">
      {rows.map((row, index) => {
        const title = t(`${name}.one`, { number: index + 1 })
        return (
          <div
            key={keys[index]}
            role="group"
            aria-label={title}
            className={`${FIELD_GRID} rounded-lg border p-3`}
          >
            <div className="text-ui-fg-subtle col-span-full flex items-center justify-between">
              <span className="mr-auto">{title}</span>
              {ordered && index > 0 && (
                <IconButton
                  type="button"
                  size="small"
                  variant="transparent"
                  aria-label={t("common.moveUp", { name: title })}
                  onClick={() => moveUp(index)}
                >
                  <ArrowUpMini />
                </IconButton>
              )}
              <IconButton
                type="button"
                size="small"
                variant="transparent"
                aria-label={t("common.remove", { name: title })}
                onClick={() => remove(index)}
              >
                <Trash />
              </IconButton>
            </div>
            {children(row, (changed) => onChange(rows.with(index, changed)))}
          </div>
        )
      })}
      <Button type="button" size="small" variant="secondary" onClick={add}>
        {t(`${name}.add`)}
      </Button>
    </div>
  )
}
