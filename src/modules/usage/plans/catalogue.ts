import type { PlanAssignment } from "../../../contracts/periods"
import { namedAggregation } from "../../../core/digests/digest"
import { lacksCurrency } from "../../../core/rating/term-rules"
import { NO_CURRENCY } from "../../../core/rating/terms"
import type { FrozenTerms, Quota, Terms } from "../../../core/rating/terms"
import type { Sql } from "../database/sql"
import type { UsageOptions } from "../options"

type GivenTerms = UsageOptions["plans"][string]

/** All plans at one moment, and the default terms. Nothing else reads them from the options. */
export class Plans {
  /** The terms of a subject with no subscription, or null when the host has set none. */
  readonly defaultTerms: FrozenTerms | null
  /** These need no currency, so they may be there without default terms. */
  readonly defaultQuotas: Quota[]
  readonly byName: Map<string, GivenTerms>
  /** The default terms and those of every plan. */
  readonly allTerms: GivenTerms[]

  constructor(private readonly options: UsageOptions) {
    const { closeDelayMs, ...defaults } = options.billing
    const { currency, quotas = [] } = defaults
    this.defaultTerms = currency ? this.withAggregations({ ...defaults, currency }) : null
    this.defaultQuotas = quotas
    this.byName = new Map(Object.entries(options.plans))
    this.allTerms = [defaults, ...this.byName.values()]
  }

  get allQuotas(): Quota[] {
    return this.allTerms.flatMap((terms) => terms.quotas ?? [])
  }

  /** Null when the plan is gone, or has lost the currency that the overrides need. */
  termsOf({ plan, overrides }: PlanAssignment, _at: number): FrozenTerms | null {
    const terms = { ...this.byName.get(plan), ...overrides }
    if (!this.byName.has(plan) || lacksCurrency(terms)) return null
    return this.withAggregations({ ...terms, currency: terms.currency ?? NO_CURRENCY })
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

export class PlanCatalogue {
  /** For the default terms, and for work that must go on without the database. */
  readonly lastRead: Plans

  constructor(options: UsageOptions) {
    this.lastRead = new Plans(options)
  }

  /** The plans as `sql` sees them. Whatever opens a period or decides on quotas reads them under the subject's lock. */
  async read(_sql: Sql): Promise<Plans> {
    return this.lastRead
  }
}
