import type { ReactNode } from "react"
import type { PreviewLine, PreviewUsageLine } from "../../../core/rating/rating"
import type { PropertyFilter } from "../../../core/input"
import { billedDecimals } from "../../lib/quantities"
import { subjectUrl } from "../../lib/url"
import { useWords } from "../../lib/words"
import { Properties } from "../common/figures"
import { List } from "../common/list"
import { TextLink } from "../common/section"
import { arithmeticOf } from "./arithmetic"
import type { Rated } from "./arithmetic"

/** The filters by which earlier rates of its meter take events away from a line. */
function takenBy({ terms }: Rated, line: PreviewUsageLine): PropertyFilter[] {
  const earlier = (terms.rates ?? []).slice(0, line.rate ?? undefined)
  return earlier.flatMap(({ meter, where }) => (meter === line.meter && where ? [where] : []))
}

export function Lines({ rated }: { rated: Rated }): ReactNode {
  const words = useWords()
  const { t, number, money } = words
  const { subject, from, to, currency, terms, closedAt } = rated
  // A result lists every rate, also those that had no usage, or none since the last result.
  const lines = rated.lines.filter(
    (line) => line.type !== "usage" || line.eventCount !== 0 || line.amount !== 0,
  )

  const name = (line: PreviewLine): ReactNode =>
    line.type !== "usage" ? (
      <span className="text-ui-fg-base">{t(`lines.${line.type}`)}</span>
    ) : (
      <div className="text-ui-fg-base flex flex-wrap items-center gap-1.5 max-md:justify-end">
        {line.meter}
        <Properties of={line.where} />
        {!line.where && takenBy(rated, line).length > 0 && (
          <span className="text-ui-fg-muted">{t("lines.rest")}</span>
        )}
      </div>
    )
  // The events add up to the whole period's quantity, of which an adjustment bills only a part.
  const quantity = (line: PreviewUsageLine): ReactNode => {
    const whole = line.cumulative?.quantity ?? line.quantity
    const decimals = billedDecimals(terms, line.meter)
    if (!subject) return number(whole, decimals)
    const except = takenBy(rated, line)
    const events = subjectUrl(subject, {
      meter: line.meter,
      from: line.from ?? from,
      to,
      properties: line.where ? JSON.stringify(line.where) : undefined,
      except: except.length > 0 ? JSON.stringify(except) : undefined,
      closedAt,
      billed: closedAt && String(whole),
    })
    if (!line.cumulative) return <TextLink to={events}>{number(whole, decimals)}</TextLink>
    return (
      <>
        <div>{number(line.quantity, decimals)}</div>
        <TextLink to={events}>{t("lines.inAll", { quantity: number(whole, decimals) })}</TextLink>
      </>
    )
  }
  const explanation = (line: PreviewLine): ReactNode =>
    arithmeticOf(words, rated, line).map((step, index) => (
      <div key={index} className="tabular-nums">
        {step}
      </div>
    ))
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
              cell: (line) => line.type === "usage" && quantity(line),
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
