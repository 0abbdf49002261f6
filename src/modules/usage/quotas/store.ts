import type { Use } from "../../../core/credits/running-cost"
import { DAY_MS } from "../../../core/time"
import type { Sql } from "../database/sql"
import type { Hold } from "./claims"

/** How long after its end a reservation can still be settled, and a finished window's counter is kept. */
const KEPT_MS = 30 * DAY_MS

export type StoredHold = Omit<Hold, "subject" | "uses"> & { uses: Use[] }

export async function findHolds(sql: Sql, keys: string[]): Promise<StoredHold[]> {
  if (keys.length === 0) return []
  return sql.query(
    `select id, key, expires_ms as "expiresAt", settled_ms is not null as settled, to_json(array(
       select json_build_object('meter', (select name from usage_meter m where m.id = meter_id), 'quantity', quantity,
         'properties', properties)
       from usage_reservation where id = head.id order by part)) as uses
     from usage_reservation head where key = any ($1)`,
    [keys],
  )
}

export async function insertHolds(
  transaction: Sql,
  holds: (Hold & { subjectId: number })[],
  grantedAt: number,
): Promise<void> {
  if (holds.length === 0) return
  const rows = holds.flatMap(({ id, subjectId, expiresAt, key, uses }) =>
    uses.map(({ meter, quantity, properties }, part) => ({
      id,
      part,
      subjectId,
      meter,
      quantity,
      properties,
      expiresAt,
      key: part === 0 ? key : null,
    })),
  )
  await transaction.query("select usage_meter_ids($1)", [[...new Set(rows.map(({ meter }) => meter))]])
  await transaction.query(
    `insert into usage_reservation (id, part, subject_id, meter_id, quantity, properties, expires_ms, key, period_id)
     select id, part, "subjectId", usage_meter_id(meter), quantity, properties, "expiresAt", key,
       usage_running_period("subjectId", $2)
     from json_to_recordset($1) as h(id text, part integer, "subjectId" integer, meter text, quantity bigint,
       properties text, "expiresAt" bigint, key text)`,
    [JSON.stringify(rows), grantedAt],
  )
}

/** `open` says that this call is the one that settled it. `periodId` is of the period that granted it. */
type SettledHold = { id: string; open: boolean; periodId: string | null }

/** Those of `ids` that exist. */
export async function settleHolds(transaction: Sql, ids: string[]): Promise<SettledHold[]> {
  return transaction.query(
    `with found as (
       select id, settled_ms is null as open, period_id as "periodId" from usage_reservation
       where id = any ($1) order by id, part for update
     ), settled as (
       update usage_reservation set settled_ms = usage_now() where id = any (array(select id from found where open))
     )
     select * from found`,
    [ids],
  )
}

/** Skips what others hold, so that it can neither wait nor deadlock. A meter's last counter stays: it marks the meter as watched. */
export async function pruneQuotaRows(sql: Sql): Promise<void> {
  await sql.query(
    `with reservations as (
       delete from usage_reservation where ctid = any (array(
         select ctid from usage_reservation where subject_id > 0 and expires_ms < (select usage_now() - $1) limit 50000 for update skip locked))
     )
     delete from usage_counter where ctid = any (array(
       select ctid from usage_counter c
       where subject_id > 0 and to_ms < (select usage_now() - $1) and to_ms < (select max(to_ms) from usage_counter
         where meter_id = c.meter_id and subject_id = c.subject_id)
       limit 50000 for update skip locked))`,
    [KEPT_MS],
  )
}

export async function countedMeters(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ name: string }>(
    `select name from usage_meter m
     where exists (select from usage_counter where meter_id = m.id order by subject_id limit 1 offset 0)`,
  )
  return rows.map(({ name }) => name)
}

export async function eraseQuotaRows(transaction: Sql, subjectId: number): Promise<void> {
  await transaction.query(
    `with counters as (delete from usage_counter where meter_id = any (array(select id from usage_meter)) and subject_id = $1),
       limits as (delete from usage_limit where subject_id = $1),
       reservations as (delete from usage_reservation where subject_id = $1)
     delete from usage_grant where subject_id = $1`,
    [subjectId],
  )
}
