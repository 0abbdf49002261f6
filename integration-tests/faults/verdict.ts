import { query } from "../harness/postgres"
import type { Fate } from "./clients"

/** Every figure but the first counts a broken promise. */
export type Verdict = {
  rows: number
  lost: number
  countedTwice: number
  /** Rows that no client sent, or that the database was to reject. */
  strangers: number
  /** Events that were set aside although the database would have taken them. */
  wronglySetAside: number
  /** How far the service's total, which comes from the rollups, is from the sum of the rows. */
  totalOffBy: number
}

export async function compare(
  databaseUrl: string,
  fates: Map<number, Fate>,
  total: number,
): Promise<Verdict> {
  const serialsOf = async (sql: string): Promise<number[]> =>
    (await query(databaseUrl, `select to_json(array(${sql})) as serials`))[0].serials
  const logged = await serialsOf("select quantity from usage_log")
  const setAside = await serialsOf("select event->'quantity' from usage_problem where kind = 'set_aside'")
  const distinct = new Set(logged)
  return {
    rows: logged.length,
    lost: [...fates].filter(([serial, fate]) => fate === "acknowledged" && !distinct.has(serial)).length,
    countedTwice: logged.length - distinct.size,
    strangers: logged.filter((serial) => (fates.get(serial) ?? "poison") === "poison").length,
    wronglySetAside: setAside.filter((serial) => fates.get(serial) !== "poison").length,
    totalOffBy: total - logged.reduce((sum, serial) => sum + serial, 0),
  }
}
