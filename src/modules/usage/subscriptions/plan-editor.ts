import { z } from "zod"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import { archivePlanSchema, listSubscribersSchema, savePlanSchema } from "../../../contracts/plans"
import type { Plan, PlanList, SavedPlan, SubscriberPage } from "../../../contracts/plans"
import { UsageError } from "../../../core/errors"
import { parse } from "../../../core/input"
import { versionAt } from "../../../core/rating/plan-versions"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { changePlans, hasOtherTerms, markArchived, storePlan } from "../plans/store"
import type { StoredPlan } from "../plans/store"
import { checkTerms } from "./request-checks"
import { countSubscribers, subscribersOf } from "./subscribers"
import type { SubscriberCount } from "./subscribers"

/** The version that the next period of a subscriber opens on. */
const nextVersion = ({ versions }: StoredPlan, joined: number): number =>
  versionAt(versions, joined, Infinity).version

function toPlan(plan: StoredPlan, counts: SubscriberCount[] = []): Plan {
  const sum = (some: SubscriberCount[]): number => some.reduce((total, { count }) => total + count, 0)
  const versions = plan.versions.map((one) => ({
    ...one,
    effectiveAt: iso(one.effectiveAt),
    subscribers: sum(counts.filter(({ joined }) => nextVersion(plan, joined) === one.version)),
  }))
  const { version, terms } = versions.at(-1)!
  // A copy, since the catalogue goes on billing from these terms.
  return structuredClone({ ...plan, version, terms, subscribers: sum(counts), versions })
}

const unknownPlan = (name: string): UsageError => new UsageError("not_found", `No plan is named "${name}".`)

export class PlanEditor {
  constructor(private readonly context: Context) {}

  async save(input: unknown): Promise<SavedPlan> {
    const { name, terms, existing } = parse(savePlanSchema, input)
    const { writes } = this.context.database
    this.refuseIfInOptions(name)
    await checkTerms(this.context, writes, "terms", terms, terms)
    const changed = await changePlans(writes, async (sql, stored) => {
      const before = stored.get(name)
      const mustChoose = !existing && before && hasOtherTerms(before, terms)
      if (mustChoose && (await countSubscribers(sql)).some(({ plan }) => plan === name)) {
        throw new UsageError(
          "invalid_data",
          `existing: is required, because "${name}" has subscribers. "next_period" moves them to the new terms, and "keep" leaves them on theirs.`,
        )
      }
      return storePlan(sql, before, { name, source: "database", terms, existing: existing ?? "next_period" })
    })
    return { changed, plan: await this.get(writes, name) }
  }

  async archive(input: unknown): Promise<SavedPlan> {
    const { name } = parse(archivePlanSchema, input)
    const { writes } = this.context.database
    this.refuseIfInOptions(name)
    const changed = await changePlans(writes, async (sql, stored) => {
      const plan = stored.get(name)
      if (!plan) throw unknownPlan(name)
      if (!plan.archived) await markArchived(sql, name)
      return !plan.archived
    })
    return { changed, plan: await this.get(writes, name) }
  }

  async list(sql: Sql = this.context.database.reads): Promise<PlanList> {
    const { byName } = await this.context.plans.read(sql)
    const counts = Map.groupBy(await countSubscribers(sql), ({ plan }) => plan)
    return { plans: [...byName.values()].map((plan) => toPlan(plan, counts.get(plan.name))) }
  }

  async listSubscribers(input: unknown): Promise<SubscriberPage> {
    const { plan: name, version, limit, cursor } = parse(listSubscribersSchema, input)
    const { database, plans } = this.context
    const plan = (await plans.read(database.reads)).byName.get(name)
    if (!plan) throw unknownPlan(name)
    const [after] = decodeCursor(z.tuple([z.int32()]), cursor) ?? [0]
    const joinedAt = plan.versions
      .map((one) => one.version)
      .filter((joined) => version === undefined || nextVersion(plan, joined) === version)
    const found = await subscribersOf(database.reads, name, joinedAt, { after, limit: limit + 1 })
    const { rows, nextCursor } = pageOf(found, limit, ({ id }) => [id])
    return {
      subscribers: rows.map(({ subject, joined, hasOverrides }) => ({
        subject,
        version: nextVersion(plan, joined),
        hasOverrides,
      })),
      nextCursor,
    }
  }

  private async get(sql: Sql, name: string): Promise<Plan> {
    return (await this.list(sql)).plans.find((plan) => plan.name === name)!
  }

  private refuseIfInOptions(name: string): void {
    const plan = this.context.plans.lastRead.byName.get(name)
    if (plan?.source === "options" && !plan.archived)
      throw new UsageError(
        "not_allowed",
        `name: "${name}" comes from the option plans. Change it there, or remove it there first.`,
      )
  }
}
