import { grantSchema } from "../../../contracts/quotas"
import type { Grant } from "../../../contracts/quotas"
import { UsageError } from "../../../core/errors"
import { idOf } from "../../../core/events/key"
import { parse } from "../../../core/input"
import { counterFor, quotaStates } from "../../../core/quotas/quota"
import type { Context } from "../context"
import type { CatchUp } from "../ingest/catch-up"
import { COUNTER_ROW, counterRow, lockAccounts } from "./accounts"

export class Grants {
  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
  ) {}

  async grant(input: unknown): Promise<Grant> {
    const request = parse(grantSchema, input)
    const { subject, meter, quantity } = request
    const key = idOf("grant", meter, request.idempotencyKey)
    await this.catchUp.beforeRead(request)

    return this.context.database.writes.transaction(async (sql) => {
      const { now, all } = await lockAccounts(this.context, sql, [request])
      const [account] = all
      const [earlier] = await sql.query<{ quantity: number; per: string }>(
        "select quantity, per from usage_grant where subject_id = $1 and key = $2",
        [account.subjectId, key],
      )
      if (earlier) {
        if (earlier.quantity !== quantity || earlier.per !== (request.per ?? earlier.per)) {
          throw new UsageError(
            "not_allowed",
            `idempotencyKey: already granted ${earlier.quantity} per ${earlier.per}`,
          )
        }
        return { duplicate: true, quotas: quotaStates(account) }
      }

      const windows = account.counters.map(({ per }) => per)
      const per = request.per ?? (windows.length === 1 ? windows[0] : "period")
      const quota = account.quotas.find((candidate) => candidate.per === per)
      if (!quota) {
        const others = windows.length > 0 ? `. Set per to one of: ${windows.join(", ")}` : ""
        throw new UsageError("not_allowed", `"${subject}" has no quota per ${per} on "${meter}"${others}.`)
      }
      await sql.query("insert into usage_grant values ($1, $2, $3, $4, $5)", [
        account.subjectId,
        key,
        per,
        quantity,
        now,
      ])
      await sql.query(`update usage_counter set granted = granted + $6 where ${COUNTER_ROW}`, [
        ...counterRow(account, quota),
        quantity,
      ])
      counterFor(account, quota).granted += quantity
      return { duplicate: false, quotas: quotaStates(account) }
    })
  }
}
