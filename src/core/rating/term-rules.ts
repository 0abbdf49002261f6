import type { Terms } from "./terms"

export type TermsProblem = { path: (string | number)[]; message: string }

const CURRENCY_REQUIRED = "is required where there are prices"

function hasPrices(terms: Partial<Terms>): boolean {
  const { rates, baseAmount, minimumAmount, included, prepaid, spendLimit } = terms
  return Boolean(rates?.length || baseAmount || minimumAmount || included || prepaid || spendLimit)
}

export function lacksCurrency(terms: Partial<Terms>): boolean {
  return !terms.currency && (hasPrices(terms) || hasPrices(terms.trial ?? {}))
}

/** The terms of a plan's trial: its own overrides, with no base and no minimum. */
export function termsOfTrial<Plan extends Partial<Terms>>(plan: Plan): Plan {
  const { days: _days, ...overrides } = plan.trial ?? {}
  const terms = { ...plan, ...overrides }
  for (const key of ["baseAmount", "minimumAmount", "baseTiming", "usageInterval", "trial"] as const)
    delete terms[key]
  if (terms.rates) terms.rates = terms.rates.map(({ minimumAmount: _minimum, ...rate }) => rate)
  return terms
}

function rateProblems(terms: Partial<Terms>, aggregationOf: (meter: string) => string): TermsProblem[] {
  const guard = terms.prepaid ? "prepaid" : terms.spendLimit === undefined ? null : "spendLimit"
  return (terms.rates ?? []).flatMap(({ meter, model, perTime }, index) => {
    const aggregation = aggregationOf(meter)
    if (perTime && aggregation !== "time_weighted") {
      const message = `is for a time_weighted meter, and "${meter}" is a ${aggregation}`
      return { path: ["rates", index, "perTime"], message }
    }
    if (!guard || model !== "volume" || aggregation !== "sum") return []
    const message = `cannot be "volume" with ${guard}, because more usage could cost less: use "graduated"`
    return { path: ["rates", index, "model"], message }
  })
}

/** What is wrong between the keys of whole terms, such as a plan with a subscription's overrides. */
export function termsProblems(
  terms: Partial<Terms>,
  aggregationOf: (meter: string) => string,
): TermsProblem[] {
  const problems = rateProblems(terms, aggregationOf)
  if (terms.trial && problems.length === 0) {
    const ofTrial = rateProblems(termsOfTrial(terms), aggregationOf)
    problems.push(...ofTrial.map(({ path, message }) => ({ path: ["trial", ...path], message })))
  }
  if (lacksCurrency(terms)) problems.push({ path: ["currency"], message: CURRENCY_REQUIRED })
  if (terms.usageInterval && (terms.interval !== "year" || terms.baseTiming !== "advance"))
    problems.push({ path: ["usageInterval"], message: 'needs interval: "year" and baseTiming: "advance"' })
  return problems
}

/** The meter of every quota in these terms, those of a trial included, and where it stands. */
export function quotaMeters({
  quotas = [],
  trial,
}: Partial<Terms>): { path: TermsProblem["path"]; meter: string }[] {
  return [
    ...quotas.map(({ meter }, index) => ({ path: ["quotas", index, "meter"], meter })),
    ...(trial?.quotas ?? []).map(({ meter }, index) => ({
      path: ["trial", "quotas", index, "meter"],
      meter,
    })),
  ]
}

/** The meter of every rate that stands under `prepaid` or a spend limit, those of a trial included. */
export function guardedMeters(terms: Partial<Terms>): { path: TermsProblem["path"]; meter: string }[] {
  const under = (
    { prepaid, spendLimit, rates = [] }: Partial<Terms>,
    path: string[],
  ): ReturnType<typeof guardedMeters> =>
    prepaid || spendLimit !== undefined
      ? rates.map(({ meter }, index) => ({ path: [...path, "rates", index, "meter"], meter }))
      : []
  return [...under(terms, []), ...(terms.trial ? under(termsOfTrial(terms), ["trial"]) : [])]
}
