import { idOf } from "../../../core/events/key"
import { canonicalJson } from "../../../core/json"
import type { PlanVersion } from "../../../core/rating/plan-versions"
import type { Sql } from "../database/sql"

export type StoredPlan = {
  name: string
  source: "options" | "database"
  archived: boolean
  versions: PlanVersion[]
}

export async function plansRevision(sql: Sql): Promise<string> {
  return (await sql.query<{ revision: string }>("select usage_plans_revision() as revision"))[0].revision
}

export async function readPlans(sql: Sql): Promise<{ revision: string; stored: StoredPlan[] }> {
  const [row] = await sql.query<{ revision: string; stored: StoredPlan[] }>(
    `select usage_plans_revision() as revision, to_json(array(
       select json_build_object('name', name, 'source', source, 'archived', archived_at is not null, 'versions', array(
         select json_build_object('version', version, 'terms', terms, 'existing', existing,
           'effectiveAt', (extract(epoch from effective_at) * 1000)::bigint)
         from usage_plan_version where plan_id = p.id order by version))
       from usage_plan p order by name collate "C")) as stored`,
  )
  return row
}

/** Runs `work` on the stored plans, by name. One change is made at a time, so that revisions only go forward. */
export function changePlans<Result>(
  sql: Sql,
  work: (transaction: Sql, stored: Map<string, StoredPlan>) => Promise<Result>,
): Promise<Result> {
  return sql.transaction(async (transaction) => {
    await transaction.query("select pg_advisory_xact_lock('usage_plan'::regclass::oid::bigint)")
    const { stored } = await readPlans(transaction)
    return work(transaction, new Map(stored.map((plan) => [plan.name, plan])))
  })
}

export function hasOtherTerms(plan: StoredPlan | undefined, terms: PlanVersion["terms"]): boolean {
  return !plan || canonicalJson(plan.versions.at(-1)!.terms) !== canonicalJson(terms)
}

/** Makes a version only if the terms differ from the latest. It answers whether anything changed. */
export async function storePlan(
  transaction: Sql,
  before: StoredPlan | undefined,
  {
    name,
    source,
    terms,
    existing,
  }: Pick<StoredPlan, "name" | "source"> & Pick<PlanVersion, "terms" | "existing">,
): Promise<boolean> {
  const isNewVersion = hasOtherTerms(before, terms)
  if (!isNewVersion && before!.source === source && !before!.archived) return false
  const id = idOf("uplan", name)
  await transaction.query(
    `insert into usage_plan (id, name, source, updated_at) values ($1, $2, $3, clock_timestamp())
     on conflict (id) do update set source = $3, archived_at = null, updated_at = excluded.updated_at`,
    [id, name, source],
  )
  if (!isNewVersion) return true
  const version = before?.versions.length ?? 0
  // Clocks step back, and the later versions must stay in order. The first covers all earlier time in any case.
  const notBefore = version > 1 ? before!.versions[version - 1].effectiveAt : 0
  await transaction.query(
    `insert into usage_plan_version (id, plan_id, version, terms, existing, effective_at)
     values ($1, $2, $3, $4, $5, to_timestamp(greatest(usage_now(), $6) / 1000.0))`,
    [idOf("uplanv", name, version + 1), id, version + 1, JSON.stringify(terms), existing, notBefore],
  )
  return true
}

export async function markArchived(transaction: Sql, name: string): Promise<void> {
  await transaction.query(
    "update usage_plan set archived_at = now(), updated_at = clock_timestamp() where name = $1",
    [name],
  )
}

export async function isMigrated(sql: Sql): Promise<boolean> {
  return (await sql.query("select where to_regclass('usage_plan') is not null")).length > 0
}
