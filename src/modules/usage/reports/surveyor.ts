import { setTimeout as sleep } from "node:timers/promises"
import { MINUTE_MS } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import { foldDays } from "../log/postgres/days"
import { surveyMonth } from "./survey"
import type { Survey } from "./survey"

/** How many times its own duration a survey is kept. That bounds its share of one connection, at any size. */
const KEPT = { whileViewed: 20, inBackground: 200 }
/** A request waits this long for a new survey, and then answers with the last. */
const PATIENCE_MS = 150
/** After this, a survey that a dead process began is taken over. */
const LEASE_MS = 10 * MINUTE_MS

/** Keeps one survey of each month for all processes, and renews it as often as it is cheap to. */
export class Surveyor {
  private running: Promise<void> | null = null

  constructor(private readonly context: Context) {}

  async latest(month: Window): Promise<{ survey: Survey | null; surveying: boolean }> {
    const renewal = this.renew(month, KEPT.whileViewed)
    const stored = await this.read(month)
    if (stored && stored.tookMs > PATIENCE_MS)
      return { survey: stored.survey, surveying: stored.due || stored.busy }
    await Promise.race([renewal, sleep(PATIENCE_MS, undefined, { ref: false })])
    const unfinished = this.running !== null
    const now = await this.read(month)
    return { survey: now?.survey ?? null, surveying: unfinished || !now || now.busy }
  }

  /** So that the first visitor finds figures. */
  keepWarm(month: Window): Promise<void> {
    return this.renew(month, KEPT.inBackground)
  }

  private async read(
    month: Window,
  ): Promise<{ survey: Survey | null; tookMs: number; busy: boolean; due: boolean } | undefined> {
    const [row] = await this.context.database.reads.query<never>(
      `select document as survey, took_ms as "tookMs", busy_until_ms > usage_now() as busy,
         ended_ms + took_ms * $2 <= usage_now() as due
       from usage_survey where month_ms = $1`,
      [month.from, KEPT.whileViewed],
    )
    return row
  }

  /** One at a time, which leaves the other connections to reads that somebody waits for. */
  private renew(month: Window, kept: number): Promise<void> {
    return (this.running ??= this.surveyIfDue(month, kept)
      .catch((error) => this.context.errors.note("The dashboard's survey", error))
      .finally(() => (this.running = null)))
  }

  private async surveyIfDue(month: Window, kept: number): Promise<void> {
    const sql = this.context.database.reads
    const [claim] = await sql.query<{ startedAt: number }>(
      `insert into usage_survey as s (month_ms, busy_until_ms) values ($1, usage_now() + $2)
       on conflict (month_ms) do update set busy_until_ms = excluded.busy_until_ms
         where greatest(s.busy_until_ms, s.ended_ms + s.took_ms * $3) <= usage_now()
       returning usage_now() as "startedAt"`,
      [month.from, LEASE_MS, kept],
    )
    if (!claim) return

    let survey: Survey | undefined
    try {
      await foldDays(sql)
      survey = await surveyMonth(this.context, month)
    } finally {
      await sql.query(
        `update usage_survey set busy_until_ms = 0, ended_ms = usage_now(), took_ms = usage_now() - $2,
           document = coalesce($3, document) where month_ms = $1`,
        [month.from, claim.startedAt, survey && JSON.stringify(survey)],
      )
    }
  }
}
