import { overviewSchema } from "../../../contracts/overview"
import type { MeterOverview, UsageOverview } from "../../../contracts/overview"
import { calendarWindow } from "../../../core/calendar"
import { parse } from "../../../core/input"
import { iso, isoOrNull } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import { databaseNow } from "../database/locks"
import { FREE_SUBJECTS } from "../ingest/catch-up"
import type { CatchUp } from "../ingest/catch-up"
import { readDays, repairDays } from "../log/postgres/days"
import { isLive } from "./survey"
import type { Survey } from "./survey"
import { Surveyor } from "./surveyor"

/** A month of all subjects, at a cost that depends on neither their number nor that of their events. */
export class Overview {
  private readonly surveyor: Surveyor

  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
  ) {
    this.surveyor = new Surveyor(context)
  }

  async get(input: unknown): Promise<UsageOverview> {
    const { options, database, log } = this.context
    const month = await this.windowOf(parse(overviewSchema, input).month)
    await this.catchUp.beforeRead(FREE_SUBJECTS)
    const { survey, surveying } = await this.surveyor.latest(month)
    const surveyed = new Map(survey?.meters.map((one) => [one.meter, one]))
    const days = await readDays(database.reads, month)
    const elsewhere = await log.externalMeters(database.reads)
    const names = await this.namesIn(survey)

    const meters = [...new Set([...days.keys(), ...surveyed.keys()])]
      .sort()
      .flatMap((meter): MeterOverview[] => {
        const live = isLive(options, elsewhere, meter)
        const figures = live ? days.get(meter) : surveyed.get(meter)?.figures
        const topSubjects = (surveyed.get(meter)?.top ?? []).flatMap(({ subjectId, ...figure }) =>
          names.has(subjectId) ? [{ subject: names.get(subjectId)!, ...figure }] : [],
        )
        return figures ? [{ meter, live, ...figures, topSubjects }] : []
      })
    const unbilled = meters.flatMap(({ meter }) =>
      (surveyed.get(meter)?.unbilled ?? []).map(({ subjectIds, ...found }) => ({
        meter,
        ...found,
        subjects: subjectIds.flatMap((id) => names.get(id) ?? []),
      })),
    )
    const surveyedAt = isoOrNull(survey?.at ?? null)
    return { from: iso(month.from), to: iso(month.to), meters, unbilled, surveyedAt, surveying }
  }

  async keepWarm(): Promise<void> {
    await this.surveyor.keepWarm(await this.windowOf(undefined))
  }

  repair(): Promise<void> {
    return repairDays(this.context.database.writes)
  }

  private async windowOf(month: string | undefined): Promise<Window> {
    return calendarWindow(month ? Date.parse(month) : await databaseNow(this.context.database.reads), "month")
  }

  /** Leaves out the subjects that were erased since the survey. */
  private async namesIn(survey: Survey | null): Promise<Map<number, string>> {
    if (!survey) return new Map()
    const ids = survey.meters.flatMap(({ top, unbilled }) => [
      ...top.map(({ subjectId }) => subjectId),
      ...unbilled.flatMap(({ subjectIds }) => subjectIds),
    ])
    const rows = await this.context.database.reads.query<{ id: number; name: string }>(
      "select id, name from usage_subject where id = any ($1) and name is not null and coalesce(erased_ms, 0) <= $2",
      [ids, survey.at],
    )
    return new Map(rows.map(({ id, name }) => [id, name]))
  }
}
