import { UsageError } from "../../../core/errors"
import type { Sql } from "../database/sql"
import type { UsageOptions } from "../options"
import { Plans } from "./plans"
import { changePlans, plansRevision, readPlans, storePlan } from "./store"

/** Keeps this process's copy of the plans current. */
export class PlanCatalogue {
  /** For the default terms, and for work that must go on without the database. */
  lastRead: Plans
  private revision: string | null = null
  private hasStoredOptions = false

  constructor(private readonly options: UsageOptions) {
    this.lastRead = new Plans(options)
  }

  /**
   * The plans as `sql` sees them. Whatever opens a period or decides on quotas reads them under the subject's lock.
   * A caller that has just read `usage_plans_revision()` passes it, and so saves a round trip.
   */
  async read(sql: Sql, revision?: string): Promise<Plans> {
    if ((revision ?? (await plansRevision(sql))) === this.revision) return this.lastRead
    const found = await readPlans(sql)
    this.revision = found.revision
    return (this.lastRead = new Plans(this.options, found.stored))
  }

  /** Gives each plan in the options a new version, if its terms have changed. Only once, or old and new processes would take turns. */
  async storeOptions(sql: Sql): Promise<void> {
    if (this.hasStoredOptions || Object.keys(this.options.plans).length === 0) return
    await changePlans(sql, async (transaction, stored) => {
      for (const [name, terms] of Object.entries(this.options.plans)) {
        const before = stored.get(name)
        if (before?.source === "database" && !before.archived) {
          throw new UsageError(
            "invalid_data",
            `medusa-usage: options.plans.${name}: a plan of this name was saved in the database. Archive it first, or choose another name.`,
          )
        }
        await storePlan(transaction, before, { name, source: "options", terms, existing: "next_period" })
      }
    })
    this.hasStoredOptions = true
  }
}
