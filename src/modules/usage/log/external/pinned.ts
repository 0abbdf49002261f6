import type { UsageOptions } from "../../options"
import type { Sql } from "../sink"

/** The meters that cannot leave Postgres, each with what keeps it there. */
export async function pinnedMeters(sql: Sql, options: UsageOptions): Promise<Map<string, string>> {
  const rows = await sql.query<{ meter: string; reason: string }>(
    `select obj_description(p.oid, 'pg_proc') as meter, 'the metered table ' || t.tgrelid::regclass::text as reason
     from pg_trigger t join pg_proc p on p.oid = t.tgfoid
     where starts_with(p.proname, 'usage_metered_') and pg_function_is_visible(p.oid)
     union
     select quota ->> 'meter', 'a quota in the overrides of a subscription'
     from (select choice from usage_subscription
           union all
           select choice from usage_period where to_ms > (select usage_now()) and closed_ms is null and choice is not null) c,
       jsonb_path_query(choice::jsonb, '$.overrides.quotas[*]') as quota`,
  )
  const quotas = [options.billing, ...Object.values(options.plans)].flatMap((terms) => terms.quotas ?? [])
  return new Map([
    ...quotas.map(({ meter }) => [meter, "a quota"] as const),
    ...rows.map(({ meter, reason }) => [meter, reason] as const),
  ])
}
