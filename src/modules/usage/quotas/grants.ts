import { revokeGrantSchema } from "../../../contracts/limits"
import type { RevokedGrant } from "../../../contracts/limits"
import { grantSchema } from "../../../contracts/quotas"
import type { Grant } from "../../../contracts/quotas"
import { UsageError } from "../../../core/errors"
import { idOf } from "../../../core/events/key"
import { parse } from "../../../core/input"
import { counterFor, quotaStates } from "../../../core/quotas/quota"
import type { QuotaPer } from "../../../core/rating/terms"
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

  /** Takes a grant back. Its key stays used, so a repeat of the grant gives nothing. */
  async revoke(input: unknown): Promise<RevokedGrant> {
    const request = parse(revokeGrantSchema, input)
    const { subject, meter, idempotencyKey } = request
    await this.catchUp.beforeRead(request)

    return this.context.database.writes.transaction(async (sql) => {
      const {
        now,
        all: [account],
      } = await lockAccounts(this.context, sql, [request])
      const row = [account.subjectId, idOf("grant", meter, idempotencyKey)]
      const [grant] = await sql.query<{
        quantity: number
        per: QuotaPer
        grantedAt: number
        revoked: boolean
      }>(
        `select quantity, per, granted_ms as "grantedAt", revoked_ms is not null as revoked
         from usage_grant where subject_id = $1 and key = $2`,
        row,
      )
      if (!grant)
        throw new UsageError(
          "not_found",
          `idempotencyKey: "${subject}" has no grant on "${meter}" with this key`,
        )
      if (!grant.revoked) {
        await sql.query("update usage_grant set revoked_ms = $3 where subject_id = $1 and key = $2", [
          ...row,
          now,
        ])
        // A grant ends with its window, so only the counter of that window has it.
        await sql.query(
          `update usage_counter set granted = greatest(0, granted - $4)
           where meter_id = usage_meter_id($2) and subject_id = $1 and per = $3 and from_ms <= $5 and to_ms > $5`,
          [account.subjectId, meter, grant.per, grant.quantity, grant.grantedAt],
        )
      }
      const {
        all: [after],
      } = await lockAccounts(this.context, sql, [request])
      return { alreadyRevoked: grant.revoked, quotas: quotaStates(after) }
    })
  }
}
