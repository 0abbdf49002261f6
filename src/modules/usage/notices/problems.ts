import { z } from "zod"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import type { listProblemsSchema, Problem, ProblemPage } from "../../../contracts/status"
import type { EventFacts } from "../../../core/events/event"
import { hashParts } from "../../../core/events/key"
import { canonicalJson, parseStored } from "../../../core/json"
import { iso } from "../../../core/time"
import type { Sql } from "../database/sql"

const CONFLICTS_KEPT = 10_000

export type NewProblem = Omit<Problem, "id" | "foundAt"> & { fingerprint: string }

/** Its `event` can be given to `record` as it is. A replay finds the same problem again, and adds nothing. */
export function problemWith(event: EventFacts, kind: Problem["kind"], reason: string): NewProblem {
  const { key, meter, subject, quantity } = event
  const facts = { key, meter, subject, quantity, properties: parseStored(event.properties) }
  const sent = { ...facts, occurredAt: iso(event.occurredAt), source: event.source || null }
  return { kind, meter, subject, reason, event: sent, fingerprint: hashParts([kind, canonicalJson(facts)]) }
}

export async function reportProblems(sql: Sql, problems: NewProblem[]): Promise<void> {
  if (problems.length === 0) return
  await sql.query(
    `insert into usage_problem (fingerprint, kind, meter, subject, reason, event)
     select * from json_to_recordset($1) as p(fingerprint text, kind text, meter text, subject text, reason text, event json)
     where kind <> 'conflict'
       or not exists (select from usage_subject where hash = usage_subject_hash(p.subject) and name is null)
     order by fingerprint on conflict do nothing`,
    [JSON.stringify(problems)],
  )
}

export async function removeProblem(sql: Sql, fingerprint: string): Promise<void> {
  await sql.query("delete from usage_problem where fingerprint = $1", [fingerprint])
}

export async function listProblems(
  sql: Sql,
  query: z.output<typeof listProblemsSchema>,
): Promise<ProblemPage> {
  const before = decodeCursor(z.tuple([z.int()]), query.cursor)
  const found = await sql.query<Omit<Problem, "id" | "foundAt"> & { id: number; foundAt: number }>(
    `select id, kind, meter, subject, reason, event, found_ms as "foundAt" from usage_problem
     where ($1::text is null or kind = $1) and ($2::bigint is null or id < $2) order by id desc limit $3`,
    [query.kind, before?.[0], query.limit + 1],
  )
  const { rows, nextCursor } = pageOf(found, query.limit, ({ id }) => [id])
  return {
    problems: rows.map((row) => ({ ...row, id: String(row.id), foundAt: iso(row.foundAt) })),
    nextCursor,
  }
}

/** Conflicts are only a report, so old ones go. What was set aside is usage, and stays. */
export async function pruneConflicts(sql: Sql): Promise<void> {
  await sql.query(
    `delete from usage_problem where kind = 'conflict'
       and id <= (select id from usage_problem where kind = 'conflict' order by id desc offset $1 limit 1)`,
    [CONFLICTS_KEPT],
  )
}

export async function eraseProblems(transaction: Sql, subject: string): Promise<void> {
  await transaction.query("delete from usage_problem where subject = $1", [subject])
}
