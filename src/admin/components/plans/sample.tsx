import { useState } from "react"
import type { ReactNode } from "react"
import { UsageError } from "../../../core/errors"
import { decimalsOf } from "../../../core/rating/terms"
import type { Terms } from "../../../core/rating/terms"
import { useFrozen } from "../../lib/plans"
import { sampleBill } from "../../lib/sample-bill"
import { useWords } from "../../lib/words"
import { NumberField } from "../common/fields"
import { FIELD_GRID } from "../common/rows"
import { Notice, Section } from "../common/section"
import { Lines } from "../period/lines"
import { rateName } from "./prices"

/** `problems` are shown in place of the bill, since terms that have any cannot be priced. */
export function SampleBill({
  terms,
  problems = [],
}: {
  terms: Partial<Terms>
  problems?: string[]
}): ReactNode {
  const { t } = useWords()
  const frozen = useFrozen(terms)
  const [typed, setTyped] = useState(new Map<string, number | undefined>())
  const rates = terms.rates ?? []
  const names = rates.map(rateName)

  const bill = (): ReactNode => {
    try {
      return (
        <Lines
          rated={sampleBill(
            frozen,
            names.map((name) => typed.get(name) || 0),
          )}
        />
      )
    } catch (error) {
      if (!(error instanceof UsageError)) throw error
      return <Notice>{t("sample.tooLarge")}</Notice>
    }
  }
  return (
    <Section title={t("sample.title")} hint={t("sample.hint")}>
      {rates.length > 0 && (
        <div className={`${FIELD_GRID} px-6 py-4 wrap-anywhere`}>
          {names.map((name, index) => (
            <NumberField
              key={`${index} ${name}`}
              label={name || t("rates.one", { number: index + 1 })}
              placeholder="0"
              decimals={decimalsOf(frozen, rates[index].meter)}
              initial={typed.get(name)}
              onChange={(quantity) => setTyped(new Map(typed).set(name, quantity))}
            />
          ))}
        </div>
      )}
      {problems.length === 0 ? (
        bill()
      ) : (
        <div role="status" className="txt-small px-6 py-4">
          <p className="font-medium">{t("sample.incomplete")}</p>
          {problems.map((problem, index) => (
            <p key={index} className="text-ui-fg-subtle">
              {problem}
            </p>
          ))}
        </div>
      )}
    </Section>
  )
}
