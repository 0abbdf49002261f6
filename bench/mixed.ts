import { query } from "../integration-tests/harness/postgres"
import type { PlainEvent } from "./baseline"
import { MONTH, recordAll, subjectName } from "./events"
import { compareDisk, waitingCallers } from "./ingest"
import { BY_MODEL_AND_TYPE, METER, mixedLoad, pricedBy } from "./priced-load"
import { mustHoldRows, openSides, perSecond, startCompiled } from "./tools"
import type { Bench, Sides } from "./tools"

const OPTIONS = pricedBy(BY_MODEL_AND_TYPE)

/** A single caller that waits for each commit is slow on both sides, so it sends fewer events. */
const CASES = [
  { flushMode: "buffered", perCall: 500, count: 200_000 },
  { flushMode: "buffered", perCall: 1, count: 100_000 },
  { flushMode: "immediate", perCall: 500, count: 50_000 },
  { flushMode: "immediate", perCall: 1, count: 1_000 },
] as const

type Case = (typeof CASES)[number]

/** Where our calls wait for their commit, so do the baseline's. */
async function compare(
  bench: Bench,
  sides: Sides,
  one: Case,
  events: PlainEvent[],
  note = "",
): Promise<void> {
  const { flushMode, perCall } = one
  const { usage, stop } = await startCompiled(sides.url, { ...OPTIONS, flushMode })
  const plain = {
    record: (some: PlainEvent | PlainEvent[]) =>
      sides.baseline.record(some, { wait: flushMode === "immediate" }),
    flush: () => sides.baseline.flush(),
  }
  const ours = await perSecond(events.length, () => recordAll(usage, events, perCall))
  const other = await perSecond(events.length, () => recordAll(plain, events, perCall))
  await stop()
  const name = `\`record\`, ${perCall} a call, ${flushMode}${note}`
  bench.report.add({ name, unit: "events/s", ours, other, target: 4 })
}

async function mustHoldOnBothSides({ url }: Sides, count: number): Promise<void> {
  for (const table of ["usage_log", "plain_event"]) await mustHoldRows(url, table, count)
}

/** The mixed load, into an empty log. */
export async function mixed(bench: Bench): Promise<void> {
  for (let run = 0; run < bench.runs; run++) {
    for (const one of CASES) {
      const sides = await openSides(bench, OPTIONS)
      const events = mixedLoad(bench.size(one.count))
      await compare(bench, sides, one, events)
      await mustHoldOnBothSides(sides, events.length)
      if (one === CASES[0]) {
        const ours = await perSecond(events.length, () => sides.usage.runUpkeep())
        bench.report.add({
          name: "The job then hashes the hours and totals them by property",
          unit: "events/s",
          ours,
        })
        await query(sides.url, "vacuum")
        await compareDisk(bench, sides, events.length)
      }
      await sides.close()
    }
    await waitingCallers(bench, mixedLoad(bench.size(20_000)), { ...OPTIONS, flushMode: "immediate" })
  }
}

/**
 * Ten earlier months of the mixed load. They are written in bulk and indexed afterwards, which is far quicker than
 * recording them. The key indexes are left 70% full, as inserts in random order leave them.
 */
function history(count: number): string {
  const stepMs = (300 * 86_400_000) / count
  return `
    select usage_lock_subjects(array(select '${subjectName(0).slice(0, -4)}' || lpad(n::text, 4, '0') from generate_series(0, 2000) n)),
      usage_meter_ids('{${METER}}');
    set maintenance_work_mem = '1GB'; set work_mem = '256MB';
    drop index usage_log_key;
    insert into usage_log
    select case when n % 3 = 0 then 2 + abs(hashint4(n) % 2000) else 1 end, 1,
      ${Date.parse(MONTH.from)} - (${count} - n + 1) * ${stepMs}::float8, 1 + n % 977, 0, 0, sha256(int4send(n)), '',
      concat('{"model":"model-', n % 18, '","type":"input"}')
    from generate_series(1, ${count}) n;
    create unique index usage_log_key on usage_log (key) with (fillfactor = 70);

    alter table plain_event drop constraint plain_event_pkey;
    insert into plain_event (id, meter, subject, quantity, occurred_at, properties)
    select 'uev_' || encode(key, 'hex'), '${METER}', name, quantity, to_timestamp(occurred_ms / 1000::float8), properties::jsonb
    from usage_log join usage_subject on id = subject_id;
    alter table plain_event add primary key (id) with (fillfactor = 70)`
}

/** The mixed load, with 10M events stored on both sides. */
export async function stored(bench: Bench): Promise<void> {
  const sides = await openSides(bench, OPTIONS)
  let count = bench.size(10_000_000)
  await query(sides.url, history(count))
  for (const statement of ["vacuum analyze", "checkpoint"]) await query(sides.url, statement)
  for (let run = 0; run < bench.runs; run++) {
    for (const one of CASES) {
      const events = mixedLoad(bench.size(one.count / 4), count)
      await compare(bench, sides, one, events, ", with 10M events stored")
      count += events.length
    }
  }
  await mustHoldOnBothSides(sides, count)
  await sides.close()
}
