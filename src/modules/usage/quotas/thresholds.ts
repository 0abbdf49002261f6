import type { Pair } from "../../../core/quotas/quota"
import type { Context } from "../context"
import { aroundBusy, SubjectsBusy } from "../database/busy"
import { reviewAccounts } from "./accounts"
import { reviewWallets } from "./money-notices"
import type { Purses } from "./purses"
import { countedMeters } from "./store"

const AT_ONCE = 500
const PAIRS_IN_A_PAGE = 10_000

/**
 * Looks for thresholds reached by usage that no quota call decided: `record`, `settle` and metered tables.
 * A trigger on the log queues the checks, so any process can do those that another has left.
 */
export class ThresholdWatch {
  constructor(
    private readonly context: Context,
    private readonly purses: Purses,
  ) {}

  /** Meters that have a counter are watched too: an override may be their only quota. */
  async findMeters(): Promise<void> {
    const { database, plans } = this.context
    const { allQuotas } = await plans.read(database.checks)
    await this.watch([...allQuotas.map(({ meter }) => meter), ...(await countedMeters(database.checks))])
  }

  /** Watches the meter from now on, and queues a check of the pair. */
  async add(pair: Pair): Promise<void> {
    await this.watch([pair.meter])
    await this.queue([pair])
  }

  /** Does the checks that were queued before this call. Two processes may do the same one, which is harmless. */
  async check(): Promise<void> {
    const { database, outbox } = this.context
    if (await reviewWallets(this.context, this.purses)) await outbox.deliver()
    const [{ last }] = await database.checks.query<{ last: number | null }>(
      "select max(id) as last from usage_threshold_check",
    )
    if (last === null) return
    for (let page = await this.firstPage(last); page.ids.length > 0; page = await this.firstPage(last)) {
      for (let start = 0; start < page.pairs.length; start += AT_ONCE)
        await this.review(page.pairs.slice(start, start + AT_ONCE))
      await database.checks.query("delete from usage_threshold_check where id = any ($1)", [page.ids])
    }
    await outbox.deliver()
  }

  private async firstPage(last: number): Promise<{ ids: number[]; pairs: Pair[] }> {
    const [page] = await this.context.database.checks.query<{ ids: number[]; pairs: Pair[] }>(
      `with first as (select * from usage_threshold_check where id <= $1 order by id limit $2),
       page as (
         select * from (select *, sum(cardinality(meters)) over (order by id) - cardinality(meters) as earlier from first) f
         where earlier < $2
       ), pairs as (
         select (select name from usage_subject where id = subject_id) as subject, meter
         from (select distinct subject_id, meter from page, unnest(subject_ids, meters) as p(subject_id, meter)) d
       )
       select to_json(array(select id from page)) as ids,
         to_json(array(select pairs from pairs where subject is not null)) as pairs`,
      [last, PAIRS_IN_A_PAGE],
    )
    return page
  }

  /** A subject that is locked for long goes to the back of the queue, and holds up no other. */
  private async review(pairs: Pair[]): Promise<void> {
    const { context } = this
    const reviewed = await aroundBusy(
      pairs,
      (pair) => [pair],
      (free) => reviewAccounts(context, context.database.appends, free),
    )
    await this.queue(pairs.filter((_, index) => reviewed[index] instanceof SubjectsBusy))
  }

  private async queue(pairs: Pair[]): Promise<void> {
    if (pairs.length === 0) return
    await this.context.database.checks.query(
      `insert into usage_threshold_check (subject_ids, meters)
       select array(select usage_subject_id(name) from unnest($1::text[]) as name), $2`,
      [pairs.map(({ subject }) => subject), pairs.map(({ meter }) => meter)],
    )
  }

  private async watch(meters: string[]): Promise<void> {
    if (meters.length === 0) return
    await this.context.database.checks.query(
      "insert into usage_watched_meter select distinct unnest($1::text[]) order by 1 on conflict do nothing",
      [meters],
    )
  }
}
