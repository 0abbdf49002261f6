import { UsageError } from "../../../../core/errors"
import type { Sql } from "../../database/sql"
import { meterOptions, POSTGRES_SINK } from "../../options"
import type { UsageOptions } from "../../options"
import type { PlanCatalogue } from "../../plans/catalogue"
import { pinnedMeters } from "./pinned"
import { installGuards, readPlacements } from "./placement"

type Placed = { meter: string; sink: string; target: string | null; adopted: boolean }

function refuse(message: string): never {
  throw new UsageError("invalid_data", `medusa-usage: ${message}`)
}

/** Refuses options that put a meter where its events are not. It asks Postgres alone, so a sink may be down. */
export async function checkPlacement(
  sql: Sql,
  options: UsageOptions,
  plans: PlanCatalogue,
  warn: (message: string) => void,
): Promise<void> {
  const configured = (meter: string): string => meterOptions(options, meter).sink
  const ids = [POSTGRES_SINK, ...options.providers.map(({ id }) => id)]

  if (ids.length > 1) {
    await installGuards(sql)
    const placements = await readPlacements(sql)
    for (const [meter, reason] of await pinnedMeters(sql, plans)) {
      const sink = [configured(meter), placements.get(meter)?.sink].find((id) => id && id !== POSTGRES_SINK)
      if (sink) refuse(`the meter "${meter}" has ${reason}, which needs the Postgres sink, not "${sink}"`)
    }
  }

  const placed = await sql.query<Placed>(
    `select meter, sink, target, adopted from usage_home
     union all
     select name, $1, null, true from usage_meter m
     where $2 and name not in (select meter from usage_home)
       and (select min(hour) from usage_meter_hours(m.id)) is not null`,
    [POSTGRES_SINK, ids.length > 1],
  )
  for (const { meter, sink, target, adopted } of placed) {
    const missing = [sink, target].find((id) => id !== null && !ids.includes(id))
    if (missing)
      refuse(`the meter "${meter}" has events in the sink "${missing}", which providers does not list`)
    if (configured(meter) === sink) continue
    if (adopted) {
      refuse(
        `the events of the meter "${meter}" are in the sink "${sink}", not in "${configured(meter)}". ` +
          `Keep it in "${sink}" until this has copied them: npx medusa-usage move ${JSON.stringify(meter)} --to ${configured(meter)}`,
      )
    }
    // The options of before a move still work, so that a restart between move and deployment succeeds.
    warn(`the meter "${meter}" has moved to the sink "${sink}". Name that sink in its options.`)
  }

  const agreed = placed.filter(({ meter, sink, adopted }) => !adopted && configured(meter) === sink)
  for (const { meter, sink } of agreed) {
    await sql.query("update usage_home set adopted = true where meter = $1 and sink = $2", [meter, sink])
  }
}
