import type { ReactNode } from "react"
import type { Line, UsageLine } from "../../../core/rating/rating"
import type { PeriodPreview } from "../../../contracts/periods"
import { subjectUrl } from "../../lib/url"
import { useWords } from "../../lib/words"
import type { Words } from "../../lib/words"
import { Properties } from "../common/figures"
import { List } from "../common/list"
import { TextLink } from "../common/section"

type Rated = Pick<PeriodPreview, "subject" | "from" | "to" | "currency" | "terms" | "lines" | "total">

/** How a line's amount came about, a step to a row. */
function arithmetic({ t, number, money }: Words, { currency, terms }: Rated, line: UsageLine): string[] {
  const { pricing, cumulative } = line
  if (!pricing) return [t("lines.unpriced")]
  const amount = (value: number): string => money(value, currency)
  const rate = terms.rates![line.rate!]
  const quantity = cumulative?.quantity ?? line.quantity
  const steps = pricing.steps.map(({ units, unitAmount, perUnits, flatAmount }) =>
    rate.model === "package"
      ? t("lines.packages", {
          packages: number(units),
          price: amount(unitAmount),
          size: number(rate.packageSize),
        })
      : `${number(units)} × ${amount(unitAmount)}${perUnits > 1 ? ` / ${number(perUnits)}` : ""}${flatAmount ? ` + ${amount(flatAmount)}` : ""}`,
  )
  return [
    pricing.netNegative && t("lines.netNegative"),
    pricing.includedUnits > 0 &&
      t("lines.included", {
        quantity: number(quantity),
        included: number(pricing.includedUnits),
        billable: number(pricing.billableQuantity),
      }),
    ...steps.map((step, index) => (index > 0 ? `+ ${step}` : step)),
    pricing.limitedBy && t(`lines.limitedBy.${pricing.limitedBy}`, { subtotal: amount(pricing.subtotal) }),
    cumulative &&
      t("lines.lessBilled", {
        whole: amount(cumulative.amount),
        billed: amount(cumulative.amount - line.amount),
      }),
  ].filter((step) => typeof step === "string")
}

/** The properties by which earlier rates of its meter take events away from a line. */
function takenBy({ terms }: Rated, line: UsageLine): string[] {
  const earlier = (terms.rates ?? []).slice(0, line.rate ?? undefined)
  return earlier.flatMap(({ meter, where }) => (meter === line.meter ? Object.keys(where ?? {}) : []))
}

export function Lines({ rated }: { rated: Rated }): ReactNode {
  const words = useWords()
  const { t, number, money } = words
  const { subject, from, to, currency, terms } = rated
  // An adjustment lists every usage line, also those that did not move.
  const lines = rated.lines.filter(
    (line) => line.type !== "usage" || !line.cumulative || line.eventCount !== 0 || line.amount !== 0,
  )

  const name = (line: Line): ReactNode =>
    line.type !== "usage" ? (
      <span className="text-ui-fg-base">{t(`lines.${line.type}`)}</span>
    ) : (
      <div className="text-ui-fg-base flex flex-wrap items-center gap-1.5">
        {line.meter}
        <Properties of={line.where} />
        {!line.where && takenBy(rated, line).length > 0 && (
          <span className="text-ui-fg-muted">{t("lines.rest")}</span>
        )}
      </div>
    )
  const events = (line: UsageLine): string =>
    subjectUrl(subject, {
      meter: line.meter,
      from,
      to,
      properties: line.where ? JSON.stringify(line.where) : undefined,
      split: takenBy(rated, line)[0],
    })
  const explanation = (line: Line): ReactNode => {
    if (line.type === "usage")
      return arithmetic(words, rated, line).map((step, index) => (
        <div key={index} className="tabular-nums">
          {step}
        </div>
      ))
    return line.type === "minimum" && t("lines.topUp", { minimum: money(terms.minimumAmount ?? 0, currency) })
  }
  return (
    <>
      {lines.length > 0 && (
        <List
          rows={lines}
          columns={[
            { title: t("lines.line"), cell: name },
            {
              title: t("common.quantity"),
              numeric: true,
              cell: (line) =>
                line.type === "usage" && <TextLink to={events(line)}>{number(line.quantity)}</TextLink>,
            },
            { title: t("lines.arithmetic"), cell: explanation },
            {
              title: t("common.amount"),
              numeric: true,
              cell: (line) => <span className="text-ui-fg-base">{money(line.amount, currency)}</span>,
            },
          ]}
        />
      )}
      <div className="txt-compact-medium-plus flex justify-between px-6 py-4 tabular-nums">
        <span>{t("lines.total")}</span>
        <span>{money(rated.total, currency)}</span>
      </div>
    </>
  )
}
