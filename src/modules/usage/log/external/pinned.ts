import { guardedMeters } from "../../../../core/rating/term-rules"
import type { Sql } from "../../database/sql"
import { meteredTables } from "../../ingest/meter-table"
import type { PlanCatalogue } from "../../plans/catalogue"
import { metersWithOwnLimits } from "../../quotas/limits"
import { metersWithOwnQuotas } from "../../subscriptions/schedule"

/** The meters that cannot leave Postgres, each with what keeps it there. */
export async function pinnedMeters(sql: Sql, plans: PlanCatalogue): Promise<Map<string, string>> {
  const pinned = new Map<string, string>()
  const known = await plans.read(sql)
  for (const { meter } of known.allTerms.flatMap(guardedMeters))
    if (known.isSum(meter)) pinned.set(meter, "a rate under prepaid or a spend limit")
  for (const { meter } of known.allQuotas) pinned.set(meter, "a quota")
  for (const meter of await metersWithOwnQuotas(sql))
    pinned.set(meter, "a quota in the overrides of a subscription")
  for (const meter of await metersWithOwnLimits(sql)) pinned.set(meter, "a quota that setLimits has set")
  for (const { meter, table } of await meteredTables(sql)) pinned.set(meter, `the metered table ${table}`)
  return pinned
}
