import type { Command } from "commander"
import { stringify } from "csv-stringify/sync"
import { Transport } from "../client/transport"
import type { Revenue } from "../contracts/finance"
import { majorUnits } from "../core/money"
import { connectionTo, URL_HELP } from "./connection"
import { escapeFormula } from "./files/formulas"

const COLUMNS = ["month", "currency", "type", "plan", "meter", "quantity", "amount"]

/** Amounts are in major units, as a spreadsheet expects them. Only names can be taken for formulas. */
function revenueCsv({ from, rows, credits }: Revenue): string {
  const movements = credits.flatMap(({ currency, ...amounts }) =>
    Object.entries(amounts).map(([name, amount]) => ({
      currency,
      type: `credits_${name}`,
      plan: null,
      meter: null,
      amount,
    })),
  )
  const records = [...rows, ...movements].map(({ plan, meter, currency, amount, ...row }) => ({
    ...row,
    month: from.slice(0, 7),
    currency,
    plan: escapeFormula(plan ?? ""),
    meter: escapeFormula(meter ?? ""),
    amount: majorUnits(amount, currency),
  }))
  return stringify(records, { header: true, columns: COLUMNS, quoted_match: /[;\t]/ })
}

async function runRevenue({ url, month }: { url?: string; month?: string }): Promise<void> {
  const query = new URLSearchParams(month === undefined ? {} : { month })
  process.stdout.write(revenueCsv(await new Transport(connectionTo(url)).json<Revenue>(`/revenue?${query}`)))
}

export function addRevenueCommand(program: Command): void {
  program
    .command("revenue")
    .description("write what was billed in a month as CSV, by currency, plan and meter")
    .option("--url <url>", URL_HELP)
    .option("--month <month>", "such as 2027-01; default: the current UTC month")
    .action(runRevenue)
}
