import { Alert, Badge } from "@medusajs/ui"
import type { ReactNode } from "react"
import type {
  LineFigures,
  LineVerification,
  PeriodDetails,
  PeriodVerification,
} from "../../../contracts/periods"
import { billedDecimals } from "../../lib/quantities"
import { HOUR_MS, iso } from "../../lib/time"
import { subjectUrl } from "../../lib/url"
import { useWords } from "../../lib/words"
import { Properties } from "../common/figures"
import { List } from "../common/list"
import { Section, TextLink } from "../common/section"

const TONES = { altered: "error", late: "warning", settled: "success", matches: "success" } as const

function verdictOf({ intact, matches, settled }: PeriodVerification): keyof typeof TONES {
  if (!intact) return "altered"
  if (matches) return "matches"
  return settled ? "settled" : "late"
}

export function Verification({
  period,
  check,
  checkedAt,
}: {
  period: PeriodDetails
  check: PeriodVerification
  checkedAt: string
}): ReactNode {
  const { t, number, money, moment } = useWords()
  // A result that was altered may have no total at all.
  const amount = (value: number): string =>
    Number.isInteger(value) ? money(value, period.currency ?? period.results[0].currency) : "–"
  const verdict = verdictOf(check)
  const differing = check.lines.filter(({ matches }) => !matches)

  const figures = (meter: string, line: LineFigures | null): ReactNode =>
    line ? (
      <>
        <div className="text-ui-fg-base">{amount(line.amount)}</div>
        {number(line.quantity, billedDecimals(period.terms, meter))}
      </>
    ) : (
      "–"
    )
  const hours = ({ meter, where, hours }: LineVerification): ReactNode => (
    <div className="flex max-h-40 flex-col gap-y-1 overflow-y-auto">
      {hours.map(({ hour, cause }) => {
        // An hour at the period's edge also holds events of its neighbour.
        const from = iso(Math.max(Date.parse(hour), Date.parse(period.startsAt)))
        const to = iso(Math.min(Date.parse(hour) + HOUR_MS, Date.parse(period.endsAt)))
        const properties = where ? JSON.stringify(where) : undefined
        return (
          <div
            key={hour + cause}
            className="flex flex-wrap items-center gap-x-2 whitespace-nowrap max-md:justify-end"
          >
            <TextLink
              to={subjectUrl(period.subject, { meter, from, to, properties, closedAt: period.closedAt! })}
            >
              {moment(hour)}
            </TextLink>
            <Badge size="2xsmall" color={cause === "late" ? "orange" : "red"}>
              {t(`verify.cause.${cause}`)}
            </Badge>
          </div>
        )
      })}
    </div>
  )
  return (
    <Section title={t("verify.title")} hint={t("verify.hint", { time: moment(checkedAt) })}>
      <div className="px-6 py-4">
        <Alert variant={TONES[verdict]} role="status" className="items-center">
          {t(`verify.${verdict}`, {
            stored: amount(check.storedTotal),
            recomputed: amount(check.recomputedTotal),
            outstanding: amount(check.outstanding),
          })}
          {check.problems.map((problem) => (
            <p key={problem} className="text-ui-fg-subtle mt-1 [overflow-wrap:anywhere]">
              {problem}
            </p>
          ))}
        </Alert>
      </div>
      {differing.length > 0 && (
        <List
          rows={differing}
          columns={[
            {
              title: t("lines.line"),
              cell: (line) => (
                <div className="text-ui-fg-base flex flex-wrap items-center gap-1.5 max-md:justify-end">
                  {line.meter}
                  <Properties of={line.where} />
                </div>
              ),
            },
            { title: t("verify.hours"), cell: hours },
            { title: t("verify.stored"), numeric: true, cell: (line) => figures(line.meter, line.stored) },
            {
              title: t("verify.recomputed"),
              numeric: true,
              cell: (line) => figures(line.meter, line.recomputed),
            },
          ]}
        />
      )}
    </Section>
  )
}
