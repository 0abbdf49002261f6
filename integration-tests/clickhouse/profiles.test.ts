import { text } from "node:stream/consumers"
import { describe, expect, test } from "vitest"
import { iso, MINUTE_MS } from "../../src/core/time"
import type { UsageModuleService } from "../../src/modules/usage/service"
import { conformanceOptions } from "../../src/providers/conformance"
import { clickHouseProvider } from "../harness/clickhouse-provider"
import { createLedger } from "../module/harness"
import { startGate } from "./gate"
import { PERIOD, TWO_SHARDS, useClickHouse, YEAR } from "./harness"

/** Left to the profile, each of these changes an answer, loses rows or breaks a statement. */
const CARELESS = {
  limit: 10,
  offset: 1,
  additional_result_filter: "0",
  additional_table_filters: "{'usage_keys':'0','usage_keys_local':'0'}",
  empty_result_for_aggregation_by_empty_set: 1,
  aggregate_functions_null_for_empty: 1,
  prefer_column_name_to_alias: 1,
  data_type_default_nullable: 1,
  enable_named_columns_in_function_tuple: 1,
  output_format_json_array_of_rows: 1,
  output_format_json_quote_64bit_integers: 1,
  use_query_cache: 1,
  query_cache_system_table_handling: "save",
  async_insert: 1,
  wait_for_async_insert: 0,
  materialized_views_ignore_errors: 1,
  input_format_tsv_skip_first_lines: 1,
  input_format_tsv_crlf_end_of_line: 1,
  format_tsv_null_representation: "api",
  distributed_group_by_no_merge: 1,
  skip_unavailable_shards: 1,
}

const SUBJECTS = ["a", "b", "c", "d"]
const wait = { wait: true } as const

const events = ["sum", "max", "unique"].flatMap((meter) =>
  Array.from({ length: 100 }, (_, index) => ({
    meter,
    subject: SUBJECTS[index % SUBJECTS.length],
    quantity: index,
    idempotencyKey: `${index}`,
    occurredAt: iso(Date.parse(YEAR.from) + index * 7 * MINUTE_MS),
    source: "api",
    properties: { user: index % 31 },
  })),
)

async function answersOf(usage: UsageModuleService) {
  const { keys } = await usage.record(events, wait)
  const answers: unknown[] = [(await usage.record(events, wait)).statuses]
  await usage.correct({ key: keys[199] })
  for (const meter of ["sum", "max", "unique", "unused"]) {
    for (const subject of [undefined, "d"]) {
      const selection = { meter, subject, ...YEAR }
      answers.push({ ...(await usage.aggregate(selection)), sink: null, computedAt: null })
      answers.push(await usage.breakdown({ ...selection, groupBy: "user" }))
      answers.push((await usage.listEvents(selection)).events.map(({ key, source }) => [key, source]))
    }
  }
  const { result } = await usage.closePeriod({ subject: "d", ...PERIOD })
  answers.push(result.lines, (await text(await usage.exportEvidence(result.periodId))).split("\n").length)
  await usage.eraseSubject({ subject: "a" })
  return [...answers, (await usage.aggregate({ meter: "sum", ...YEAR })).digest]
}

describe.each([
  { name: "one server", layout: [CARELESS] },
  { name: "one of two shards", layout: [{}, CARELESS] },
])("a careless profile on $name", ({ layout }) => {
  const createDatabases = useClickHouse(layout)

  test("changes no answer, and lets no retry count twice", async ({ onTestFinished }) => {
    const { ledger, providers } = await createDatabases()
    const reference = await createLedger()
    onTestFinished(() => reference.close())
    const { usage } = await ledger.start({ ...conformanceOptions, providers, sink: "clickhouse" })
    expect(await answersOf(usage)).toEqual(await answersOf((await reference.start(conformanceOptions)).usage))
  })

  test("acknowledges no event whose key could not be stored", async () => {
    const { ledger, providers, clickhouse } = await createDatabases()
    const { usage } = await ledger.start({ providers, sink: "clickhouse" })
    await usage.record(events[0], wait)
    const keys = clickhouse.options.cluster ? "usage_keys_local" : "usage_keys"
    await clickhouse.command(`ALTER TABLE ${keys} ADD CONSTRAINT broken CHECK throwIf(sequence > 0)`)
    for (const event of events.slice(1, 9))
      await expect(usage.record(event, wait)).rejects.toMatchObject({ type: "unavailable" })
  })
})

describe("a profile that cuts work short", () => {
  const createDatabases = useClickHouse(TWO_SHARDS)

  test.each([
    ["max_rows_to_read", "read_overflow_mode"],
    ["max_rows_to_read_leaf", "read_overflow_mode_leaf"],
    ["max_result_rows", "result_overflow_mode"],
    ["max_rows_in_set", "set_overflow_mode"],
    ["max_rows_to_transfer", "transfer_overflow_mode"],
  ])("at %s makes a retry fail, and not count twice", async (limit, mode) => {
    const { ledger, clickhouse } = await createDatabases()
    const gate = await startGate(clickhouse.options.url)
    const providers = [clickHouseProvider({ ...clickhouse.options, url: gate.url })]
    const { usage } = await ledger.start({ providers, sink: "clickhouse" })
    await usage.record(events, wait)
    gate.profile = { [limit]: "20", [mode]: "break", max_block_size: "10" }
    await expect(usage.record(events, wait)).rejects.toThrow(/TOO_MANY_ROWS|SET_SIZE_LIMIT_EXCEEDED/)
  })
})
