import { z } from "zod"
import { hashParts } from "../../../core/events/key"
import * as input from "../../../core/input"
import type { Sql } from "../database/sql"

const identifier = z.string().min(1).max(63)

const meterTableSchema = z.strictObject({
  table: identifier,
  schema: identifier.optional(),
  meter: input.name,
  subject: identifier,
  /** Without it, each row counts 1. */
  quantity: identifier.optional(),
  /** A column that must be set (not null, not false), or the values that columns must have. */
  where: z
    .union([identifier, z.record(identifier, z.union([z.string(), z.number(), z.boolean(), z.null()]))])
    .optional(),
})

export type MeterTableInput = z.input<typeof meterTableSchema>

/** Escapes all but plain characters, so that no name ends a quote or a function body, or reads as a knex binding. */
function quoted(text: string, quote: string): string {
  const escaped = text.replace(
    /[^\w ]/gu,
    (character) => `\\+${character.codePointAt(0)!.toString(16).padStart(6, "0")}`,
  )
  return `${escaped === text ? "" : "U&"}${quote}${escaped}${quote}`
}

const name = (text: string): string => quoted(text, '"')
const literal = (text: string): string => quoted(text, "'")

// What JavaScript's trim() removes: a row must count for the subject that `record` would give it.
const OUTER_SPACES = literal(
  " \t\n\v\f\r\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff",
)

function conditionOf(where: MeterTableInput["where"]): string {
  if (typeof where === "string") return `r.${name(where)}::text <> 'false'`
  const equalities = Object.entries(where ?? {}).map(
    ([column, value]) => `r.${name(column)} ${value === null ? "is null" : `= ${literal(String(value))}`}`,
  )
  return equalities.join(" and ") || "true"
}

function raiseIf(condition: string, message: string): string {
  return `if ${condition} then raise exception using message = ${literal(`meterTable: ${message}`)}; end if;`
}

/**
 * A statement trigger misses an insert that goes straight to a partition, and a row trigger takes a row that an
 * update moves for a new one. So the row trigger counts only outside the statements on the table itself.
 */
function partitionTriggers(trigger: string, target: string): string {
  const setting = `'medusa_usage.${trigger}'`
  const depth = `coalesce(nullif(current_setting(${setting}, true), ''), '0')::integer`
  return `
    create or replace function ${trigger}_depth() returns trigger language plpgsql as $depth$
    begin
      perform set_config(${setting}, greatest(0, ${depth} + tg_argv[0]::integer)::text, true);
      return null;
    end $depth$;
    create or replace trigger ${trigger}_enter before insert or update on ${target}
      execute function ${trigger}_depth('1');
    create or replace trigger ${trigger}_leave after insert or update on ${target}
      execute function ${trigger}_depth('-1');
    create or replace trigger ${trigger}_direct after insert on ${target}
      for each row when (${depth} = 0) execute function ${trigger}();`
}

/** The SQL for a host's migration that meters every committed insert into one of its tables. */
export function meterTable(given: MeterTableInput): { up: string; down: string } {
  const { schema, table, meter, subject, quantity, where } = input.parse(
    meterTableSchema,
    given,
    "meterTable",
  )
  const path = schema ? [schema, table] : [table]
  const target = path.map(name).join(".")
  const oid = `${literal(path.map((part) => `"${part.replaceAll('"', '""')}"`).join("."))}::regclass`
  const read = (rows: string, into = ""): string => `
    select array_agg(btrim(r.${name(subject)}::text, ${OUTER_SPACES})),
      array_agg(${quantity ? `r.${name(quantity)}::text` : "'1'::text"}) ${into}
    from ${rows} r where ${conditionOf(where)}`
  const definition = [target, meter, subject, quantity ?? "", conditionOf(where)]
  const trigger = `usage_metered_${hashParts(definition).slice(0, 16)}`
  const feedsMeterAlready = `exists (
    select from pg_trigger t join pg_proc f on f.oid = t.tgfoid
    where t.tgrelid = ${oid} and starts_with(f.proname, 'usage_metered_') and f.proname <> '${trigger}'
      and obj_description(f.oid, 'pg_proc') = ${literal(meter)})`

  const intoInbox = "insert into usage_inbox (occurred_ms, meter, subject, quantity, source, problem)"

  const up = `
    -- Fails now on a name that is wrong, not later on each insert.
    ${read(target)} and false;

    do $check$ begin
      ${raiseIf(`(select relispartition from pg_class where oid = ${oid})`, `${table} is a partition. Meter the table that it is part of.`)}
      ${raiseIf(feedsMeterAlready, `${table} already feeds the meter "${meter}". Run the down of that definition first.`)}
    end $check$;

    create or replace function ${trigger}() returns trigger language plpgsql
    security definer set search_path from current as $body$
    #variable_conflict use_column
    declare
      usage_subjects text[];
      usage_quantities text[];
      usage_problem text;
    begin
      begin
        if tg_level = 'ROW' then ${read("(select new.*)", "into usage_subjects, usage_quantities")};
        else ${read("inserted", "into usage_subjects, usage_quantities")};
        end if;
      exception when others then
        -- A column was renamed or dropped. The host's insert goes through, and this is reported.
        usage_subjects := '{null}';
        usage_problem := tg_table_name || ' could not be metered: ' || sqlerrm;
      end;
      -- Most statements insert one row, and a plain insert starts quicker.
      if cardinality(usage_subjects) = 1 then
        ${intoInbox} values (usage_now(), ${literal(meter)}, usage_subjects[1], usage_quantities[1], tg_table_name, usage_problem);
      else
        ${intoInbox} select (select usage_now()), ${literal(meter)}, unnest(usage_subjects), unnest(usage_quantities), tg_table_name, null;
      end if;
      return null;
    end $body$;
    comment on function ${trigger}() is ${literal(meter)};

    create or replace trigger ${trigger} after insert on ${target} referencing new table as inserted
      execute function ${trigger}();

    do $partitions$ begin
      if (select relkind = 'p' from pg_class where oid = ${oid}) then ${partitionTriggers(trigger, target)}
      end if;
    end $partitions$;`

  return { up, down: `drop function if exists ${trigger}(), ${trigger}_depth() cascade;` }
}

/** The tables that `meterTable` has put a trigger on. */
export function meteredTables(sql: Sql): Promise<{ meter: string; table: string }[]> {
  return sql.query(
    `select obj_description(p.oid, 'pg_proc') as meter, t.tgrelid::regclass::text as table
     from pg_trigger t join pg_proc p on p.oid = t.tgfoid
     where starts_with(p.proname, 'usage_metered_') and pg_function_is_visible(p.oid)`,
  )
}
