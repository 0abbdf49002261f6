import type { Sql } from "../database/sql"
import { periodsOfSubject } from "../periods/store"
import { DAY_MS } from "../../../core/time"
import { readSubscription } from "./schedule"

/** "soon" while a period has just ended and the job is about to close it, and "none" for a subject that has left. */
export async function billsToCome(
  sql: Sql,
  subjectId: number,
  now: number,
): Promise<"soon" | "later" | "none"> {
  const recent = await periodsOfSubject(sql, subjectId, now - DAY_MS)
  const open = recent.filter(({ closedAt, erased }) => closedAt === null && !erased)
  if (open.some(({ to, assignment }) => assignment && to <= now)) return "soon"
  return open.length > 0 || (await readSubscription(sql, subjectId)) ? "later" : "none"
}
