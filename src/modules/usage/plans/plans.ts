import type { PlanAssignment } from "../../../contracts/periods"
import { namedAggregation } from "../../../core/digests/digest"
import { versionAt, withAddedRates } from "../../../core/rating/plan-versions"
import { lacksCurrency } from "../../../core/rating/term-rules"
import { NO_CURRENCY } from "../../../core/rating/terms"
import type { FrozenTerms, Quota, Terms } from "../../../core/rating/terms"
import type { Window } from "../../../core/time"
import { meterOptions } from "../options"
import type { UsageOptions } from "../options"
import type { StoredPlan } from "./store"

/** What `termsOfPeriod` needs of a period. */
type Opened = Window & {
  assignment: PlanAssignment | null
  terms: FrozenTerms | null
  inputs: object | null
  closedAt: number | null
}

/** All plans at one moment, and the default terms. Nothing else reads them from the options. */
export class Plans {
  /** The terms of a subject with no subscription, or null when the host has set none. */
  readonly defaultTerms: FrozenTerms | null
  /** These need no currency, so they may be there without default terms. */
  readonly defaultQuotas: Quota[]
  /** Archived plans are here too, since their subscribers go on. */
  readonly byName: Map<string, StoredPlan>
  /** The default terms, and the latest terms of each plan that takes subscribers and of its trial. */
  readonly allTerms: Partial<Terms>[]
  readonly allQuotas: Quota[]
  /** The meters on which a subject with no subscription is refused. */
  readonly metersNeedingPlan: Set<string>

  constructor(
    private readonly options: UsageOptions,
    stored: StoredPlan[] = [],
  ) {
    const { closeDelayMs, ...defaults } = options.billing
    const { currency, quotas } = defaults
    this.defaultTerms = currency ? this.withAggregations({ ...defaults, currency }) : null
    this.defaultQuotas = quotas ?? []

    this.byName = new Map()
    // Those of the options serve as they are until they have been stored.
    for (const [name, terms] of Object.entries(options.plans)) {
      const first = { version: 1, terms, effectiveAt: Date.now(), existing: "next_period" } as const
      this.byName.set(name, { name, source: "options", archived: false, versions: [first] })
    }
    for (const plan of stored) {
      const hasLeftOptions = plan.source === "options" && !this.byName.has(plan.name)
      this.byName.set(plan.name, { ...plan, archived: plan.archived || hasLeftOptions })
    }

    const offered = [...this.byName.values()]
      .filter(({ archived }) => !archived)
      .flatMap(
        ({ versions }) => [versions.at(-1)!.terms, versions.at(-1)!.terms.trial ?? {}] as Partial<Terms>[],
      )
    this.allTerms = [defaults, ...offered]
    this.allQuotas = this.allTerms.flatMap((terms) => terms.quotas ?? [])
    const guarded =
      currency || quotas ? [] : offered.flatMap(({ rates = [], quotas = [] }) => [...rates, ...quotas])
    this.metersNeedingPlan = new Set(guarded.map(({ meter }) => meter))
  }

  isSum(meter: string): boolean {
    return meterOptions(this.options, meter).aggregation === "sum"
  }

  /** The terms of the subject's version at `instant`, with its overrides. Null if the plan is not known. */
  givenTerms(
    { plan, overrides, joinedVersion = 1 }: Pick<PlanAssignment, "plan" | "overrides" | "joinedVersion">,
    instant: number,
  ): Partial<Terms> | null {
    const versions = this.byName.get(plan)?.versions
    return versions ? { ...versionAt(versions, joinedVersion, instant).terms, ...overrides } : null
  }

  /** For a period that starts at `from`. Null when the plan is not known, or lacks the currency that the overrides need. */
  termsOf(assignment: PlanAssignment, from: number): FrozenTerms | null {
    const given = this.givenTerms(assignment, from)
    if (!given || lacksCurrency(given)) return null
    const terms = this.withAggregations({ ...given, currency: given.currency ?? NO_CURRENCY })
    return this.extended(terms, assignment, { from, to: from + 1 })
  }

  /** A period's terms as they stand. Until it closes, they gain the rates that are added to its plan. */
  termsOfPeriod(period: Opened): FrozenTerms | null {
    const { assignment, terms, inputs, closedAt } = period
    // A period without inputs keeps the rules of version 1.
    return assignment && terms && inputs && closedAt === null
      ? this.extended(terms, assignment, period)
      : terms
  }

  private extended(
    terms: FrozenTerms,
    { plan, joinedVersion = 1 }: PlanAssignment,
    period: Window,
  ): FrozenTerms {
    const versions = this.byName.get(plan)?.versions ?? []
    const rates = versions.length > 1 ? withAddedRates(terms, versions, joinedVersion, period) : terms.rates
    if (rates === terms.rates) return terms
    // A meter that the period did not price may have been declared since it opened.
    const priced = new Set(terms.rates?.map(({ meter }) => meter))
    const isNew = ([meter]: [string, unknown]): boolean =>
      !priced.has(meter) && rates!.some((rate) => rate.meter === meter)
    const declared = this.withAggregations({ currency: terms.currency })
    const extended = { ...terms, rates }
    for (const key of ["meters", "decimals"] as const) {
      const added = Object.entries(declared[key] ?? {}).filter(isNew)
      if (added.length > 0)
        Object.assign(extended, { [key]: { ...terms[key], ...Object.fromEntries(added) } })
    }
    return extended
  }

  private withAggregations(terms: Terms): FrozenTerms {
    const meters = Object.entries(this.options.meters)
      .filter(([, { aggregation }]) => aggregation !== "sum")
      .map(([meter, settings]) => [meter, namedAggregation(settings)])
    const decimals = Object.entries(this.options.meters)
      .filter(([, { decimals }]) => decimals)
      .map(([meter, { decimals }]) => [meter, decimals])
    return {
      ...terms,
      ...(meters.length > 0 && { meters: Object.fromEntries(meters) }),
      ...(decimals.length > 0 && { decimals: Object.fromEntries(decimals) }),
    }
  }
}
