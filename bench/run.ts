import { cpus, totalmem } from "node:os"
import { parseArgs } from "node:util"
import { query, startPostgres } from "../integration-tests/harness/postgres"
import { billing } from "./billing"
import { clickhouse } from "./clickhouse"
import { credits } from "./credits"
import { http } from "./http"
import { files } from "./files"
import { ingest, shapes } from "./ingest"
import { mixed, stored } from "./mixed"
import { pricing } from "./pricing"
import { pricingOverHttp } from "./pricing-http"
import { levels } from "./levels"
import { neighbours } from "./neighbours"
import { orders } from "./orders"
import { quotas } from "./quotas"
import { reads } from "./reads"
import { Report } from "./report"
import { scale } from "./scale"
import type { Bench } from "./tools"

const SECTIONS: Record<string, (bench: Bench) => Promise<void>> = {
  ingest,
  shapes,
  mixed,
  stored,
  pricing,
  "pricing-http": pricingOverHttp,
  reads,
  levels,
  billing,
  quotas,
  credits,
  orders,
  neighbours,
  http,
  files,
  scale,
  clickhouse,
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: { runs: { type: "string", default: "5" }, scale: { type: "string", default: "1" } },
    allowPositionals: true,
  })
  const unknown = positionals.find((name) => !(name in SECTIONS))
  if (unknown)
    throw new Error(`No section is called ${unknown}. There are: ${Object.keys(SECTIONS).join(", ")}.`)

  const postgres = await startPostgres()
  const [{ server_version: version }] = await query(postgres.url, "show server_version")
  console.log(
    `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}, PostgreSQL ${version}`,
  )
  if (values.scale !== "1") console.log(`Every size below is scaled by ${values.scale}.`)
  const size = (full: number): number => Math.ceil(full * Number(values.scale))
  const bench: Bench = { postgresUrl: postgres.url, report: new Report(), runs: Number(values.runs), size }
  for (const name of positionals.length > 0 ? positionals : Object.keys(SECTIONS)) {
    await SECTIONS[name](bench)
    bench.report.print(name)
  }
  await postgres.close()
}

main().catch((error) => {
  console.error(error)
  process.exit(1)
})
