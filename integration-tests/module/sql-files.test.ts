import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import path from "node:path"
import { Client } from "pg"
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest"
import { definitionsFrom, differing, readDefinitions } from "../../scripts/sql/catalog"
import { dumpTables, SCHEMA_FILE } from "../../scripts/sql/dump"
import { sourcesAfter } from "../../scripts/sql/history"
import { stepsBetween } from "../../scripts/sql/migration"
import { readSources } from "../../scripts/sql/sources"
import { MIGRATIONS } from "../harness/migrations"
import { createLedger } from "./harness"

let ledger
let client: Client
beforeAll(async () => {
  ledger = await createLedger()
  client = new Client(ledger.url)
  await client.connect()
})
afterAll(async () => {
  await client.end()
  await ledger.close()
})

function sourcesOf(files: Record<string, string>) {
  const folder = mkdtempSync(path.join(tmpdir(), "usage-sql-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  mkdirSync(path.join(folder, "sql/tables"), { recursive: true })
  for (const [file, sql] of Object.entries(files)) writeFileSync(path.join(folder, "sql", file), sql)
  return readSources(folder)
}

test("the .sql files and docs/schema.sql say what a migrated database holds (or else: npm run sql)", async () => {
  const sources = await sourcesAfter(readdirSync(MIGRATIONS))
  expect(sources.tableChanges).toEqual([])
  expect(differing(await readDefinitions(client), await definitionsFrom(client, sources))).toEqual([])
  expect(await dumpTables(client)).toBe(readFileSync(SCHEMA_FILE, "utf8"))
})

test("a generated migration follows changes of bodies, signatures, types, views and triggers, and undoes them", async () => {
  const trigger = (
    event,
  ) => `create function usage_t() returns trigger language plpgsql as $$ begin return null; end $$;
    create trigger usage_t after ${event} on usage_x execute function usage_t();`
  const first = {
    "usage_pair.sql": "create type usage_pair as (a integer);",
    "usage_first.sql":
      "create function usage_first(p usage_pair) returns integer language sql as $$ select p.a $$;",
    "usage_a_view.sql": "create view usage_a_view as select usage_first(row(n)) from usage_x;",
    "usage_body.sql": "create function usage_body() returns integer language sql as $$ select 1 $$;",
    "usage_gone.sql": "create function usage_gone() returns integer language sql as $$ select 1 $$;",
    "usage_t.sql": trigger("insert"),
  }
  const { "usage_gone.sql": _gone, ...kept } = first
  const second = {
    ...kept,
    "usage_pair.sql": "create type usage_pair as (a bigint);",
    "usage_body.sql":
      "create function usage_body() returns integer language sql as $$ select m from usage_x $$;",
    "usage_t.sql": trigger("delete"),
  }
  const versions = [
    { ...first, "tables/x.sql": "create table usage_x (n integer);\n-- down\ndrop table usage_x;" },
    { ...second, "tables/m.sql": "alter table usage_x add m integer;\n-- down\nalter table usage_x drop m;" },
  ]

  const undo: (() => Promise<void>)[] = []
  for (const files of versions) {
    const sources = sourcesOf(files)
    sources.definitions.push(...readSources().definitions)
    const [before, after] = [await readDefinitions(client), await definitionsFrom(client, sources)]
    const { up, down } = stepsBetween(before, after, sources)!
    expect(up).not.toContain("usage_append")
    await client.query(up)
    expect(differing(await readDefinitions(client), after)).toEqual([])
    undo.unshift(async () => {
      await client.query(down)
      expect(differing(await readDefinitions(client), before)).toEqual([])
    })
  }
  for (const step of undo) await step()
})

test("a rollback keeps the guards of append-only tables on, also when it changes their function", async () => {
  const sources = sourcesOf({
    "tables/y.sql": "create table usage_y (n integer);\n-- down\ntruncate usage_y; drop table usage_y;",
  })
  const guard = "create trigger usage_y before truncate on usage_y execute function usage_refuse_change();"
  for (const { name, sql } of readSources().definitions)
    sources.definitions.push({ name, sql: name === "usage_refuse_change" ? `${sql}\n${guard}` : sql })
  const { up, down } = stepsBetween(
    await readDefinitions(client),
    await definitionsFrom(client, sources),
    sources,
  )!
  await client.query(`${up} insert into usage_y values (1)`)
  await expect(client.query(down)).rejects.toThrow("append-only")
  await client.query(`delete from usage_y; ${down}`)
})

test.each([
  ["usage_a.sql", "create function usage_b() returns integer", "named usage_a"],
  ["usage_a.sql", "create view usage_a as select '{}'::jsonb ? 'a'", "knex"],
  ["tables/a.sql", "create table usage_a ()", "-- down"],
])("%s is refused when it says: %s", (file, sql, remedy) => {
  expect(() => sourcesOf({ [file]: sql })).toThrow(remedy)
})
