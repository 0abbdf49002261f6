import type { Client } from "pg"
import { inDependencyOrder, type Source, type Sources } from "./sources"

/** A function, view or type as Postgres holds it. */
export type Definition = Source & {
  kind: "function" | "view" | "type"
  /** What "create or replace" cannot change. */
  shape: string
  dropTriggers: string[]
}

// usage_installation returns a different constant in each database, so it has no file.
const DEFINITIONS = `
  select 'function' as kind, proname::text collate "C" as name,
    pg_get_function_arguments(f.oid) || pg_get_function_result(f.oid) as shape,
    concat_ws(E'\\n', rtrim(pg_get_functiondef(f.oid), E'\\n') || ';', triggers.sql) as sql,
    coalesce(triggers.drops, '{}') as "dropTriggers"
  from pg_proc f, lateral (
    select string_agg('CREATE OR REPLACE' || substr(pg_get_triggerdef(t.oid), 7) || ';', E'\\n' order by tgname) as sql,
      array_agg(format('drop trigger if exists %I on %s;', tgname, tgrelid::regclass) order by tgname) as drops
    from pg_trigger t where tgfoid = f.oid) triggers
  where pronamespace = 'public'::regnamespace and proname <> 'usage_installation'
  union all
  select kind, relname, sql, sql, '{}'
  from pg_class c, lateral (
    select 'view', format('create view %I as%s', relname, pg_get_viewdef(c.oid)) where relkind = 'v'
    union all
    select 'type', format('create type %I as (%s);', relname, (
      select string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' order by attnum)
      from pg_attribute where attrelid = c.oid and not attisdropped)) where relkind = 'c') d(kind, sql)
  where relnamespace = 'public'::regnamespace
  order by name`

export async function readDefinitions(client: Client): Promise<Definition[]> {
  const { rows } = await client.query<Definition>(DEFINITIONS)
  // A host may keep its tables in another schema.
  return inDependencyOrder(
    rows.map((row) => ({ ...row, sql: row.sql.replaceAll("public.usage_", "usage_") })),
  )
}

/** What the database would hold after the table changes, if every definition came from its file. */
export async function definitionsFrom(client: Client, sources: Sources): Promise<Definition[]> {
  const existing = await readDefinitions(client)
  const drop = ({ kind, name }: Definition): string => `drop ${kind} if exists ${name} cascade;`
  const run = (label: string, sql: string): Promise<unknown> =>
    client.query(sql).catch((cause) => Promise.reject(new Error(`${label}: ${cause.message}`, { cause })))

  await client.query("begin; set local check_function_bodies = off")
  try {
    await client.query(
      existing.flatMap((one) => (one.kind === "view" ? drop(one) : one.dropTriggers)).join(""),
    )
    for (const { file, up } of sources.tableChanges) await run(file, up)
    await client.query(existing.map(drop).join(""))
    for (const { name, sql } of inDependencyOrder(sources.definitions)) await run(`${name}.sql`, sql)

    // Now that all of them exist, Postgres can check their bodies.
    await client.query("set local check_function_bodies = on")
    const definitions = await readDefinitions(client)
    for (const { kind, name, sql, dropTriggers } of definitions) {
      if (kind === "function") await run(`${name}.sql`, dropTriggers.join("") + sql)
    }
    return definitions
  } finally {
    await client.query("rollback")
  }
}

/** The names of the definitions that differ in more than indentation, or that only one side has. */
export function differing(ours: Definition[], theirs: Definition[]): string[] {
  const text = (side: Definition[], name: string): string | undefined =>
    side.find((one) => one.name === name)?.sql.replace(/^ +/gm, "")
  const names = new Set([...ours, ...theirs].map(({ name }) => name))
  return [...names].filter((name) => text(ours, name) !== text(theirs, name))
}
