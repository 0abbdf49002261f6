import { query } from "../harness/postgres"
import { type Clients, METER } from "./clients"

/** Less than any skew, and more than a busy process can be wrong about the database's clock. */
const DATE_TOLERANCE_MS = 1_000

/** Every figure but the first counts a broken promise. */
export type Verdict = {
  rows: number
  lost: number
  countedTwice: number
  /** Rows that no client sent, or that the database was to reject. */
  strangers: number
  /** Events that were set aside although the database would have taken them. */
  wronglySetAside: number
  /** Events that the plugin dated before they were sent or after they were stored, by the database's clock. */
  misdated: number
  /** How far the service's total, which comes from the rollups, is from the sum of the rows. */
  totalOffBy: number
}

export async function compare(
  databaseUrl: string,
  { fates, sentAt }: Clients,
  total: number,
): Promise<Verdict> {
  const serialsOf = async (sql: string): Promise<number[]> =>
    (await query(databaseUrl, `select to_json(array(${sql})) as serials`))[0].serials
  const rows = `usage_log where meter_id = usage_meter_id('${METER}')`
  const logged = await serialsOf(`select quantity from ${rows}`)
  const setAside = await serialsOf("select event->'quantity' from usage_problem where kind = 'set_aside'")
  const dates = await query(
    databaseUrl,
    `select quantity::int, occurred_ms::float8, recorded_ms::float8 from ${rows}`,
  )
  const distinct = new Set(logged)
  return {
    rows: logged.length,
    lost: [...fates].filter(([serial, fate]) => fate === "acknowledged" && !distinct.has(serial)).length,
    countedTwice: logged.length - distinct.size,
    strangers: logged.filter((serial) => (fates.get(serial) ?? "poison") === "poison").length,
    wronglySetAside: setAside.filter((serial) => fates.get(serial) !== "poison").length,
    misdated: dates.filter(
      ({ quantity, occurred_ms, recorded_ms }) =>
        occurred_ms < (sentAt.get(quantity) ?? 0) - DATE_TOLERANCE_MS ||
        occurred_ms > recorded_ms + DATE_TOLERANCE_MS,
    ).length,
    totalOffBy: total - logged.reduce((sum, serial) => sum + serial, 0),
  }
}
