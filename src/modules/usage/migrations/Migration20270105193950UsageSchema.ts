// Written by `npm run sql` from the .sql files beside each feature. Change those, and run it again.
import { Migration } from "@medusajs/framework/mikro-orm/migrations"

export class Migration20270105193950UsageSchema extends Migration {
  override up(): void {
    this.addSql(`
set local check_function_bodies = off;

drop trigger if exists usage_log_lower_days on usage_log;
drop trigger if exists usage_log_raise_days on usage_log;
drop function usage_voided;
drop function usage_subjects_in;
drop function usage_quota_facts;
drop function usage_page;
drop function usage_measure_subject;
drop function usage_measure_selection;
drop function usage_measure;
drop type usage_measurement;
drop function usage_mark_late;
drop function usage_latest;
drop function usage_hash_share;
drop function usage_hash_in_parallel;
drop function usage_count_days;
drop function usage_cells;
drop type usage_selection;

-- A cache: a busy hour's totals for each combination of the values of some properties. It is valid while its
-- event_count and last_sequence are those in usage_hour. The arrays are null where there were too many combinations.
create table usage_property_hour (
  subject_id integer not null,
  meter_id integer not null,
  hour integer not null,
  names text[] collate "C" not null,
  event_count bigint not null,
  last_sequence bigint not null,
  -- Each is a JSON object of those properties alone.
  combinations text[] collate "C",
  totals numeric[],
  event_counts bigint[],
  largest bigint[],
  primary key (subject_id, meter_id, hour, names)
);

-- A cache: the total of each line of a bill, in a window that has been asked for. It covers the events up to
-- last_sequence, of which the hours that the window touches held event_count.
create table usage_line_total (
  subject_id integer not null,
  meter_id integer not null,
  from_ms bigint not null,
  to_ms bigint not null,
  event_count bigint not null,
  last_sequence bigint not null,
  stored_day integer not null,
  lines_hash text collate "C" not null,
  totals numeric[] not null,
  event_counts bigint[] not null,
  -- A usage_lines, so that the row can be checked against the log.
  lines jsonb not null,
  primary key (subject_id, meter_id, from_ms, to_ms, lines_hash)
) with (fillfactor = 70);
create index usage_line_total_age on usage_line_total (stored_day) where subject_id > 0;

-- Credits that were granted. Those that a plan includes follow from usage_period. Like results, they outlast an erasure.
create table usage_credit (
  id text collate "C" primary key,
  subject_id integer not null,
  position bigint generated always as identity,
  amount bigint not null check (amount > 0),
  currency text not null,
  paid boolean not null,
  granted_ms bigint not null,
  effective_ms bigint not null,
  expires_ms bigint check (expires_ms > effective_ms)
);
create index usage_credit_subject on usage_credit (subject_id);

-- A void takes back amount, or else what is left at at_ms. taken is what that came to when it was entered.
create table usage_credit_void (
  credit_id text collate "C" not null,
  key text collate "C" not null,
  at_ms bigint not null,
  amount bigint not null check (amount > 0),
  taken bigint not null,
  primary key (credit_id, key)
);

-- A cache: the credit lines of usage_result, with the sign turned.
create table usage_credit_draw (
  subject_id integer not null,
  result_id text collate "C" not null,
  credit_id text collate "C" not null,
  period_from_ms bigint not null,
  amount bigint not null,
  primary key (subject_id, result_id, credit_id)
);

-- One row for each subject that has had a credit, a prepaid plan or a spend limit.
create table usage_wallet (
  subject_id integer primary key,
  -- The last transaction that changed the subject's usage, periods or credits. A process keeps its own copy of a
  -- balance for as long as this stays the same.
  stamp xid8 not null default pg_current_xact_id(),
  -- It has changed since anybody looked whether a notice is due.
  unreviewed boolean not null default true,
  -- The notices that have been raised for the newest credit and the running spend limit.
  announced text[] not null default '{}'
) with (fillfactor = 70);
create index usage_wallet_unreviewed on usage_wallet (subject_id) where unreviewed;

-- The subjects that somebody is about to lock for a long time. A row means nothing without its advisory lock.
create table usage_long_lock (subject_id integer primary key);

-- A result names its order in usage_result_state.invoice_id, from the transaction that writes it.
create table usage_order (
  id text collate "C" primary key,
  subject_id integer not null,
  subject text not null,
  currency text not null,
  status text not null default 'waiting',
  amount bigint not null,
  result_count integer not null,
  last_result_ms bigint not null,
  -- Whether \`collect\` was on when it was placed. Turning that on must not charge for older orders.
  collects boolean not null default false,
  placed_ms bigint,
  paid_ms bigint,
  -- The latest charge's number, and what was sent for it while its outcome is open.
  attempt integer not null default 0,
  charge json,
  declines integer not null default 0,
  -- No new charge begins before this, and none at all when it is null.
  charge_ms bigint default 0,
  problem json,
  failures integer not null default 0,
  due_ms bigint,
  -- Rises with each worker that takes it, so that one that has stalled can change nothing.
  lease integer not null default 0,
  leased_until_ms bigint not null default 0
);
create unique index usage_order_waiting on usage_order (subject_id, currency) where status = 'waiting';
create index usage_order_due on usage_order (due_ms) where due_ms is not null;
create index usage_result_invoice on usage_result_state (invoice_id) where invoice_id is not null;

-- A Medusa order in which credits were bought.
create table usage_purchase (
  order_id text collate "C" primary key,
  -- Kept from when it was first seen paid, since a variant's metadata may change before a refund.
  credits json,
  retry_ms bigint
);
create index usage_purchase_retry on usage_purchase (retry_ms) where retry_ms is not null;

-- How far Medusa's orders and their transactions have been searched for purchases.
create table usage_purchase_cursor (
  feed text primary key,
  position json not null
);

-- What setLimits has set for a subject. It comes before the limits of the subject's terms.
create table usage_limit (
  subject_id integer primary key,
  quotas json not null,
  spend_limit bigint,
  customer_spend_limit bigint
);
alter table usage_grant add column revoked_ms bigint;

alter table usage_period
  -- Its share, and the other inputs that do not come from the log. Null means the rules of version 1.
  add column inputs json,
  -- Usage from here until its start counts toward its prices, so a late event there changes its bill.
  add column prior_from_ms bigint,
  add column trial boolean not null default false;
create index usage_period_open on usage_period (subject_id, to_ms) where closed_ms is null and choice is not null;

create table usage_plan (
  id text primary key,
  name text not null unique,
  source text not null,
  archived_at timestamptz,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  deleted_at timestamptz
);

create table usage_plan_version (
  id text primary key,
  plan_id text not null references usage_plan,
  version integer not null,
  terms jsonb not null,
  existing text not null,
  effective_at timestamptz not null,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  deleted_at timestamptz,
  unique (plan_id, version)
);

-- The running processes, so that one can ask the others to flush. flush_asked_ms is cleared once they have.
create table usage_process (
  id uuid primary key,
  flush_interval_ms integer not null,
  seen_ms bigint not null,
  flush_asked_ms bigint
);

-- A token is 32 random bytes, so its plain SHA-256 is as safe to store as a slow hash would be.
create table usage_producer_key (
  id text primary key,
  title text not null,
  token_hash text not null unique,
  redacted text not null,
  can text[] not null,
  meters text[],
  revoked_at timestamptz,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  deleted_at timestamptz
);

-- Under a publication for all tables, Postgres refuses to delete from a table that has no replica identity.
-- These three have no primary key to serve as one.
alter table usage_log replica identity using index usage_log_key;
alter table usage_inbox replica identity full;
alter table usage_sink_commit replica identity full;

-- The period that was running when the hold was granted, and that is billed for what it settles.
alter table usage_reservation add column period_id text collate "C";

-- A hold has a row for each of its events, and only the first has its key.
alter table usage_reservation
  add column part integer not null default 0,
  add column properties text not null default '',
  drop constraint usage_reservation_pkey,
  add primary key (id, part);

-- The version in the document, where a trigger can read it cheaply. Release 0.1.0 names none.
alter table usage_result add column version smallint not null default 1;

create index usage_result_closed on usage_result (((document ->> 'closedAt') collate "C"));

-- What the next periods take over: a trial, a cycle that was cut short, or a year that is paid.
alter table usage_subscription add column carried json not null default '{}';

-- The meters whose usage can reach a threshold.
create table usage_watched_meter (name text collate "C" primary key);

-- Pairs of a subject and a meter whose thresholds are still to be checked. One row an append keeps appends cheap.
create table usage_threshold_check (
  id bigint generated always as identity primary key,
  subject_ids integer[] not null,
  meters text[] not null
);

-- Views for reporting tools. They have a schema of their own, because Medusa's test runner truncates all that it
-- finds beside the tables, and fails on a view. Columns may be added, but never changed or removed.
do $views$
declare
  path text := current_setting('search_path');
  target text := 'medusa_usage' || coalesce('_' || nullif(current_schema(), 'public'), '');
begin
  execute format('create schema if not exists %I', target);
  perform set_config('search_path', format('%I, %s', target, path), true);

  create view events as
  select 'uev_' || encode(l.key, 'hex') as key, m.name as meter, s.name as subject, l.quantity,
    to_timestamp(l.occurred_ms / 1000.0) as occurred_at, to_timestamp(l.recorded_ms / 1000.0) as recorded_at,
    nullif(l.source, '') as source, nullif(l.properties, '')::jsonb as properties
  from usage_log l join usage_meter m on m.id = l.meter_id join usage_subject s on s.id = l.subject_id
  -- A move leaves a copy behind, which is no longer the whole meter.
  where m.name not in (select meter from usage_home where sink <> 'postgres');

  create view daily_totals as
  select (occurred_at at time zone 'UTC')::date as day, meter, subject, sum(quantity) as quantity,
    count(*) as event_count
  from events group by 1, 2, 3;

  create view bill_lines as
  select r.id as result_id, r.period_id, r.revision, d.subject, p.choice ->> 'plan' as plan,
    d."from" as starts_at, d."to" as ends_at, d."closedAt" as closed_at, lower(d.currency) as currency,
    l.position::integer as position, l.line ->> 'type' as type, l.line ->> 'meter' as meter,
    nullif(l.line -> 'where', 'null') as properties, (l.line ->> 'quantity')::bigint as quantity,
    (l.line ->> 'amount')::bigint as amount, to_timestamp(s.invoiced_ms / 1000.0) as invoiced_at, s.invoice_id
  from usage_result r join usage_period p on p.id = r.period_id join usage_result_state s on s.result_id = r.id,
    json_to_record(r.document)
      as d(subject text, "from" timestamptz, "to" timestamptz, "closedAt" timestamptz, currency text, lines jsonb),
    jsonb_array_elements(d.lines) with ordinality as l(line, position);

  create view credits as
  select c.id, s.name as subject, c.currency, c.paid, c.amount,
    (select coalesce(sum(amount), 0)::bigint from usage_credit_draw
     where subject_id = c.subject_id and credit_id = c.id) as drawn,
    (select coalesce(sum(taken), 0)::bigint from usage_credit_void where credit_id = c.id) as voided,
    to_timestamp(c.granted_ms / 1000.0) as granted_at, to_timestamp(c.effective_ms / 1000.0) as effective_at,
    to_timestamp(c.expires_ms / 1000.0) as expires_at
  from usage_credit c join usage_subject s on s.id = c.subject_id;

  perform set_config('search_path', path, true);
exception when insufficient_privilege then
  raise warning 'medusa-usage: the SQL views were left out, because this role may not create the schema %', target;
end $views$;

drop trigger if exists usage_log_roll_up on usage_log;
drop trigger if exists usage_log_refuse_moved on usage_log;
drop trigger if exists usage_log_append_only on usage_log;
drop trigger if exists usage_log_no_truncate on usage_log;
drop trigger if exists usage_result_append_only on usage_result;
drop trigger if exists usage_result_no_truncate on usage_result;
drop trigger if exists usage_sink_commit_no_truncate on usage_sink_commit;

-- The advisory lock on a subject's cached totals. Subjects share 128, so that a large batch cannot fill the lock table.
create or replace function usage_cache_lock(of_subject integer) returns bigint language sql stable
  as $$ select ('usage_line_total'::regclass::oid::bigint << 31) + of_subject % 128 $$;

-- Totals by some properties the busy hours that lack such totals, the latest first, until it has read about at_most
-- events. It returns the earliest hour that it has stored, or null when there was none.
create or replace function usage_cache_property_hours(meter text, of_names text[], from_hour integer, to_hour integer, at_most integer)
returns integer language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  of_meter integer := usage_meter_id(meter);
  one record;
  reached integer;
begin
  for one in
    with lacking as (
      select *, sum(event_count) over (order by hour desc rows unbounded preceding) - event_count as events_before
      from usage_meter_hours(of_meter) h
      where h.hour >= from_hour and h.hour < to_hour and h.event_count >= usage_worth_caching() and not exists (
        select from usage_property_hour p
        where (p.subject_id, p.meter_id, p.hour, p.names) = (h.subject_id, h.meter_id, h.hour, of_names)
          and (p.event_count, p.last_sequence) = (h.event_count, h.last_sequence) offset 0)
      limit at_most / usage_worth_caching()
    )
    select h.subject_id, h.hour, h.first_ms, h.last_sequence, p as totals
    from lacking h, usage_hour_by_property(h.subject_id, of_meter, h.hour, of_names) p
    where h.events_before < at_most and (p.event_count, p.last_sequence) = (h.event_count, h.last_sequence)
    -- Sorting means that every event has been read before the first lock is taken.
    order by h.subject_id
  loop
    continue when not usage_may_cache(one.subject_id, of_meter, one.first_ms, one.last_sequence);
    delete from usage_property_hour p
    where (p.subject_id, p.meter_id, p.hour, p.names) = (one.subject_id, of_meter, one.hour, of_names);
    insert into usage_property_hour select (one.totals).*;
    reached := least(reached, one.hour);
  end loop;
  return reached;
end $$;

-- Which events a read covers. \`before\` is a sequence number, and \`wanted\` and \`unwanted\` filter by properties.
-- With \`from_rows\`, no cache is read.
create type usage_selection as (
  subject text, meter text, from_ms bigint, to_ms bigint, before bigint, wanted jsonb, unwanted jsonb[],
  aggregation text, property text, with_hours boolean, from_rows boolean
);

-- A breakdown: totals for each time bucket, and optionally for each subject, source and value of some properties.
create or replace function usage_cells(
  s usage_selection, edges bigint[], by_subject boolean, by_properties text[], by_source boolean default false
) returns table (bucket integer, subject_id integer, source text, group_values jsonb, total numeric, event_count bigint)
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  meter integer := usage_meter_id(s.meter);
  subject_ids integer[];
  names text[] := by_properties || array(select jsonb_object_keys(f) from unnest(array_prepend(s.wanted, s.unwanted)) f);
  stands text := 'true';
  from_caches boolean;
begin
  if s.aggregation <> 'sum' then
    subject_ids := usage_subjects_in(s);
    if exists (select from usage_voided(subject_ids, meter, s)) then
      stands := '(l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided($1, $2, $3))';
    end if;
  end if;
  from_caches := s.aggregation in ('sum', 'max') and stands = 'true' and not by_source and s.from_rows is not true;
  if not from_caches then subject_ids := coalesce(subject_ids, usage_subjects_in(s)); end if;

  -- The query looks the subject up itself. Given its id, the planner might pick the index of all subjects' hours.
  return query execute format(
    'select %s, %s, %s, jsonb_build_array(%s), %s having count(*) > 0',
    case when cardinality(edges) <= 2 then '0'
      when from_caches then 'l.bucket - 1' else 'width_bucket(l.occurred_ms, $4) - 1' end,
    case when by_subject then 'l.subject_id' else 'null::integer' end,
    case when by_source then 'l.source' else 'null::text' end,
    (select string_agg(format($value$nullif(l.properties, '')::jsonb -> %L$value$, name), ', ')
     from unnest(by_properties) as name),
    concat(
      case when from_caches then format(
        '%s::numeric, sum(l.event_count)::bigint from usage_parts(usage_subject_id(($3).subject), $2, $3, $4, $5) l',
        case s.aggregation when 'sum' then 'sum(l.total)' else 'max(l.largest)' end)
      else format(
        'coalesce(%s, 0)::numeric, count(*) from unnest($1) as id,
          usage_rows(id, $2, ($3).from_ms, ($3).to_ms, ($3).before, ($3).wanted, ($3).unwanted) l',
        format(case s.aggregation
          when 'sum' then 'sum(l.quantity)'
          when 'max' then 'max(l.quantity) filter (where %s)'
          when 'latest' then '(array_agg(l.quantity order by l.occurred_ms desc, l.key desc) filter (where %s))[1]'
          when 'unique' then $count$count(distinct
            nullif((nullif(l.properties, '')::jsonb -> ($3).property)::text, 'null') collate "C") filter (where %s)$count$
        end, stands)) end,
      case when cardinality(edges) > 2 or by_subject or by_source or cardinality(by_properties) > 0
        then ' group by 1, 2, 3, 4' end)
  ) using subject_ids, meter, s, edges, names;
end $$;

-- All that a subject's balance follows from, apart from the log, in one snapshot. Terms come only with the periods
-- that may have to be rated again: from the first that is open, has late usage or a hold, or counts toward the running one.
create or replace function usage_credit_book(of_subject integer, instant bigint) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  pending json := usage_pending_usage(of_subject, instant);
  held text[] := array(select value ->> 'periodId' from json_array_elements(pending));
  rated_from bigint;
begin
  select min(case when to_ms > instant then least(quota_from_ms, from_ms) else from_ms end) into rated_from
  from usage_period where subject_id = of_subject and not erased
    and (closed_ms is null or late_sequence is not null or to_ms > instant or id = any (held));
  return json_build_object(
    'subjectId', of_subject,
    'subject', (select name from usage_subject where id = of_subject),
    'stamp', (select stamp from usage_wallet where subject_id = of_subject),
    'pending', coalesce(pending, '[]'),
    'granted', array(
      select json_build_object('id', id, 'source', 'granted', 'amount', amount, 'currency', currency, 'paid', paid,
        'grantedAt', granted_ms, 'effectiveAt', effective_ms, 'expiresAt', expires_ms, 'voids', array(
          select json_build_object('at', at_ms, 'amount', v.amount) from usage_credit_void v where credit_id = c.id order by at_ms))
      from usage_credit c where subject_id = of_subject order by position),
    'draws', array(
      select json_build_object('creditId', credit_id, 'periodFrom', period_from_ms, 'amount', sum(amount))
      from usage_credit_draw where subject_id = of_subject group by credit_id, period_from_ms),
    'periods', array(
      select json_build_object('id', id, 'from', from_ms, 'to', to_ms, 'countsFrom', quota_from_ms,
        'scheduledTo', quota_to_ms, 'closedAt', closed_ms, 'late', closed_ms is not null and late_sequence is not null,
        'erased', erased, 'inputs', inputs, 'assignment', case when to_ms > rated_from then choice end,
        'terms', case when to_ms > rated_from then terms end,
        'currency', case when inputs -> 'included' is not null then terms ->> 'currency' end)
      from usage_period where subject_id = of_subject order by to_ms));
end $$;

-- The lines whose filters name the same properties. \`numbers\` leads from usage_values of an event to its line's number.
create type usage_line_index as (names text[], numbers jsonb);

-- How a bill divides one meter's events into lines, which are numbered from 1.
create type usage_lines as (
  hash text, aggregation text, property text,
  -- All the properties that the lines filter by.
  names text[],
  indexes usage_line_index[],
  -- For each line: null, unless it begins later or ends sooner than the window that is read.
  starts bigint[], ends bigint[],
  -- Set where the first index alone decides: the line that takes whatever that index does not know, or 0 for none.
  otherwise integer
);

-- A window's line totals as of now: the cached row as it is, or with the events since added to it, or worked out anew.
-- It is stable, so the caches and the log are read in one snapshot. A subject's appends commit in the order of their
-- sequence numbers, so that snapshot holds every event up to the last one.
create or replace function usage_current_line_totals(
  of_subject integer, of_meter integer, s usage_selection, lines usage_lines,
  out kept usage_line_total, out first_ms bigint, out is_new boolean
) language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  first_hour integer := s.from_ms / 3600000;
  last_hour integer := (s.to_ms - 1) / 3600000;
  line_count integer := cardinality(lines.starts);
  edges bigint[];
  from_caches boolean;
  logged record;
  kept_sequence bigint;
  missing bigint;
  one record;
begin
  select * into kept from usage_line_total t
  where (t.subject_id, t.meter_id, t.from_ms, t.to_ms, t.lines_hash) = (of_subject, of_meter, s.from_ms, s.to_ms, lines.hash);
  kept.lines := null;
  kept_sequence := kept.last_sequence;
  select coalesce(sum(h.event_count), 0)::bigint as event_count, max(h.last_sequence) as last_sequence,
    min(h.first_ms) as first_ms, array_agg(h) filter (where h.last_sequence > kept_sequence) as changed
  into logged from usage_hour h
  where h.subject_id = of_subject and h.meter_id = of_meter and h.hour between first_hour and last_hour;

  first_ms := logged.first_ms;
  missing := logged.event_count - kept.event_count;
  is_new := (kept.event_count, kept.last_sequence) is distinct from (logged.event_count, logged.last_sequence);
  if not is_new then return; end if;

  -- After a long pause it is quicker to start again, if the hourly caches then leave fewer events to read.
  if missing > 5000 and (cardinality(lines.names) = 0 or missing > logged.event_count - (
    select sum(event_count) from (
      select max(p.event_count) as event_count from usage_property_hour p
      where p.subject_id = of_subject and p.meter_id = of_meter and p.hour between first_hour and last_hour
        and p.names @> lines.names collate "C" and p.combinations is not null group by p.hour) hours)) then
    missing := null;
  end if;

  if lines.aggregation = 'sum' and missing > 0 then
    for one in
      select line, sum(quantity) as total, count(*) as event_count
      from (
        -- New events are mostly the last of their hour, and the search stops once it has found them all.
        select l.* from (select * from unnest(logged.changed) order by event_count) h, lateral (
          select occurred_ms, quantity, properties from usage_log l
          where l.subject_id = of_subject and l.meter_id = of_meter and l.occurred_ms between h.first_ms and h.last_ms
            and l.sequence > kept_sequence order by l.occurred_ms desc) l
        limit missing) e
      left join usage_line_of(e.properties, e.occurred_ms, lines) on e.occurred_ms >= s.from_ms and e.occurred_ms < s.to_ms
      group by line
    loop
      missing := missing - one.event_count;
      continue when one.line is null;
      kept.totals[one.line] := kept.totals[one.line] + one.total;
      kept.event_counts[one.line] := kept.event_counts[one.line] + one.event_count;
    end loop;
  else
    missing := null;
  end if;

  -- Some stay missing when a meter has moved here, since its events keep their old sequence numbers.
  if missing is distinct from 0 then
    kept := (of_subject, of_meter, s.from_ms, s.to_ms, null, null, null, lines.hash,
      array_fill(0, array[line_count]), array_fill(0, array[line_count]), null);
    if logged.event_count = 0 then
      is_new := false;
      return;
    end if;
    edges := array(select distinct edge from unnest(s.from_ms || lines.starts || lines.ends) as edge
      where edge is not null order by edge);
    from_caches := lines.aggregation = 'sum';
    if lines.aggregation = 'max' then
      from_caches := not exists (select from usage_voided(array[of_subject], of_meter, s));
    end if;
    for one in
      select line, case lines.aggregation when 'sum' then sum(p.total) else max(p.largest) end as total,
        sum(p.event_count) as event_count
      from usage_parts(of_subject, of_meter, s, edges, lines.names) p, usage_line_of(p.properties, edges[p.bucket], lines)
      where from_caches and line is not null group by line
      union all
      select * from usage_total_lines_from_rows(of_subject, of_meter, s, lines) where not from_caches
    loop
      kept.totals[one.line] := one.total;
      kept.event_counts[one.line] := one.event_count;
    end loop;
  end if;
  kept.event_count := logged.event_count;
  kept.last_sequence := logged.last_sequence;
end $$;

-- The named properties of an event as a JSON array, with null for one that it lacks.
create or replace function usage_group_values(properties text, names text[]) returns jsonb language sql stable as $$
  select case when cardinality(names) = 0 then '[]'
    else (select jsonb_agg(nullif(properties, '')::jsonb -> name order by n) from unnest(names) with ordinality as t(name, n)) end
$$;

-- The rollup of the selected events of one hour.
create or replace function usage_hash_hour(
  of_subject integer, of_meter integer, of_hour integer, from_ms bigint, to_ms bigint, before bigint,
  wanted jsonb, unwanted jsonb[]
) returns setof usage_hour language sql stable as $$
  select of_subject, of_meter, sum(event_count)::bigint, min(first_ms), max(last_ms), max(last_sequence),
    max(largest), of_hour, sum(total), sha256(string_agg(hash, '' order by first_ms)), sum(arrivals)
  from (
    select count(*) as event_count, sum(quantity) as total, min(occurred_ms) as first_ms,
      max(occurred_ms) as last_ms, max(sequence) as last_sequence, max(quantity) as largest,
      sum(sequence + recorded_ms) as arrivals, sha256(string_agg(leaf, '\\x0a' order by leaf)) as hash
    from (
      select occurred_ms, quantity, sequence, recorded_ms, usage_leaf(occurred_ms, key, quantity, source, properties) as leaf
      from usage_rows(of_subject, of_meter, greatest(from_ms, of_hour * 3600000::bigint),
        least(to_ms, (of_hour + 1) * 3600000::bigint), before, wanted, unwanted)
    ) leaves group by occurred_ms / 60000
  ) minutes having count(*) > 0
$$;

-- Hashes many hours in eight shares, each of which a parallel worker may take.
create or replace function usage_hash_in_parallel(of_subject integer, of_meter integer, hours integer[], s usage_selection)
returns setof usage_hour language plpgsql stable as $$
begin
  return query
    select * from usage_hash_share(of_subject, of_meter, hours, s, 1)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 2)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 3)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 4)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 5)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 6)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 7)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 8);
end $$;

-- What one line of a bill holds of one hour.
create type usage_line_hour as (
  line integer, hour integer, event_count bigint, total numeric, first_ms bigint, last_ms bigint, last_sequence bigint,
  arrivals numeric, hash bytea
);

-- Hashes each line's hours in one pass over the events. It takes every \`step\`th of the stretches between the edges.
-- The cost is what makes the planner give such shares to parallel workers, which read the caller's snapshot.
create or replace function usage_hash_lines(
  of_subject integer, of_meter integer, before bigint, lines usage_lines, edges bigint[], share integer, step integer
) returns setof usage_line_hour language plpgsql stable parallel safe cost 1e8 rows 100
set enable_hashagg = off as $$
begin
  for i in share..cardinality(edges) - 1 by step loop
    return query
      select line, hour, sum(event_count)::bigint, sum(total), min(first_ms), max(last_ms), max(last_sequence),
        sum(arrivals), sha256(string_agg(hash, ''))
      from (
        select line, hour, count(*) as event_count, sum(quantity) as total, min(occurred_ms) as first_ms,
          max(occurred_ms) as last_ms, max(sequence) as last_sequence, sum(sequence + recorded_ms) as arrivals,
          sha256(string_agg(leaf, '\\x0a')) as hash
        from (
          select line, (occurred_ms / 3600000)::integer as hour, occurred_ms / 60000 as minute, occurred_ms, quantity,
            sequence, recorded_ms, usage_leaf(occurred_ms, key, quantity, source, properties) as leaf
          from usage_rows(of_subject, of_meter, edges[i], edges[i + 1], before, null, null) l,
            usage_line_of(l.properties, l.occurred_ms, lines)
          order by line, hour, minute, leaf
        ) leaves group by line, hour, minute order by line, hour, minute
      ) minutes group by line, hour;
  end loop;
end $$;

-- Hashes many stretches in eight shares, each of which a parallel worker may take.
create or replace function usage_hash_lines_in_parallel(
  of_subject integer, of_meter integer, before bigint, lines usage_lines, edges bigint[]
) returns setof usage_line_hour language plpgsql stable as $$
begin
  return query
    select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 1, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 2, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 3, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 4, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 5, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 6, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 7, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 8, 8);
end $$;

-- The cost is what makes the planner give the shares to parallel workers, which read the caller's snapshot.
create or replace function usage_hash_share(of_subject integer, of_meter integer, hours integer[], s usage_selection, share integer)
returns setof usage_hour language plpgsql stable parallel safe cost 1e8 rows 100 as $$
begin
  return query select h.* from generate_series(share, cardinality(hours), 8) as i,
    usage_hash_hour(of_subject, of_meter, hours[i], s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) h;
end $$;

-- What usage_property_hour should hold for an hour. Totals are kept only where they are far smaller than the events,
-- which bounds the cache when a property turns out to be an id.
create or replace function usage_hour_by_property(of_subject integer, of_meter integer, of_hour integer, names text[])
returns setof usage_property_hour language sql stable as $$
  with cells as (
    select usage_values(nullif(properties, '')::json, names) collate "C" as key,
      sum(quantity) as total, count(*) as event_count, max(quantity) as largest, max(sequence) as last_sequence
    from usage_log
    where subject_id = of_subject and meter_id = of_meter
      and occurred_ms >= of_hour * 3600000::bigint and occurred_ms < (of_hour + 1) * 3600000::bigint
    group by 1
  )
  select of_subject, of_meter, of_hour, names, whole.event_count, whole.last_sequence, kept.*
  from (select sum(event_count)::bigint as event_count, max(last_sequence) as last_sequence,
          count(*) <= least(1000, sum(event_count) / 2) and sum(octet_length(key)) <= 65536 as is_small
        from cells having count(*) > 0) whole,
    lateral (
      select array_agg(combination), array_agg(total), array_agg(event_count), array_agg(largest)
      from (select *, (select concat('{', string_agg(concat(to_json(name), ':', value), ','), '}')
                       from unnest(names, string_to_array(key, E'\\n')) as p(name, value) where value <> '') as combination
            from cells where whole.is_small order by key) ordered) kept
$$;

-- Installs the two guards that stop a process without the right provider from writing or reading a moved meter.
-- A database needs them only once it has an external sink. Creating the trigger waits for the appends under way, so
-- every append that commits later has passed through it.
create or replace function usage_install_routing() returns void language plpgsql
security definer set search_path from current set lock_timeout = '3s' as $$
begin
  if exists (select from pg_trigger where tgrelid = 'usage_log'::regclass and tgname = 'usage_log_refuse_moved')
    and (select prosrc like '%usage_refuse_moved_read%' from pg_proc where oid = 'usage_may_read'::regproc) then
    return;
  end if;
  -- The trigger comes first, since its lock on the log makes processes that start together take turns.
  create or replace trigger usage_log_refuse_moved after insert on usage_log
    referencing new table as appended execute function usage_refuse_moved();
  create or replace function usage_may_read(meters text[]) returns boolean language sql stable
    as 'select usage_refuse_moved_read(meters)';
end $$;

-- The quantity of the last selected event that no correction has voided.
create or replace function usage_latest(s usage_selection) returns bigint language plpgsql stable set enable_sort = off as $$
declare
  meter integer := usage_meter_id(s.meter);
  subject_ids integer[] := usage_subjects_in(s);
begin
  return (
    select last.quantity from unnest(subject_ids) as id, lateral (
      select * from usage_rows(id, meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l
      where (l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided(subject_ids, meter, s))
      order by l.occurred_ms desc, l.key desc limit 1) last
    order by last.occurred_ms desc, last.key desc limit 1);
end $$;

-- The bytes of an event that its minute's hash covers. They begin with its instant and key, so leaves sort as events do.
create or replace function usage_leaf(occurred_ms bigint, key bytea, quantity bigint, source text, properties text)
returns bytea language sql stable
  as $$ select int8send(occurred_ms) || key || int8send(quantity) || textsend(source || E'\\x1f' || properties) $$;

-- What events do to a level, for each subject, group and bucket. Bucket -1 is the last event before the window that
-- no correction has voided. \`integral\` runs from a bucket's first such event to its last.
create or replace function usage_level_cells(s usage_selection, edges bigint[], by_source boolean, by_properties text[])
returns table (
  subject_id integer, source text, group_values jsonb, bucket integer, event_count bigint, last_sequence bigint,
  first_ms bigint, last_ms bigint, last_key bytea, last_level bigint, peak bigint, integral numeric
) language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
  meter integer := usage_meter_id(s.meter);
  history usage_selection := s;
  subject_ids integer[];
begin
  history.from_ms := 0;
  subject_ids := usage_subjects_in(history);

  if by_source or cardinality(by_properties) > 0 then
    return query
      select distinct on (1, 2, 3) id, case when by_source then l.source end, usage_group_values(l.properties, by_properties),
        -1, 1::bigint, 0::bigint, l.occurred_ms, l.occurred_ms, l.key, l.quantity, l.quantity, 0::numeric
      from unnest(subject_ids) as id, usage_rows(id, meter, 0, s.from_ms, s.before, s.wanted, s.unwanted) l
      where (l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided(subject_ids, meter, history))
      order by 1, 2, 3, l.occurred_ms desc, l.key desc;
  else
    return query
      select id, null, '[]'::jsonb, -1, 1::bigint, 0::bigint, l.occurred_ms, l.occurred_ms, l.key, l.quantity, l.quantity, 0::numeric
      from unnest(subject_ids) as id, usage_opening(id, meter, s) l;
  end if;

  return query
    with placed as (
      select id, case when by_source then l.source end as source, usage_group_values(l.properties, by_properties) as group_values,
        width_bucket(l.occurred_ms, edges) - 1 as bucket, l.occurred_ms, l.key, l.quantity, l.sequence,
        (l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided(subject_ids, meter, s)) as stands
      from unnest(subject_ids) as id, usage_rows(id, meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l
    ), held as (
      select *, lead(occurred_ms) over (partition by id, source, group_values, bucket, stands order by occurred_ms, key) as until_ms
      from placed
    )
    select id, source, group_values, bucket, count(*), max(sequence),
      min(occurred_ms) filter (where stands), max(occurred_ms) filter (where stands),
      (array_agg(key) filter (where stands and until_ms is null))[1], max(quantity) filter (where stands and until_ms is null),
      max(quantity) filter (where stands), coalesce(sum(quantity::numeric * (until_ms - occurred_ms)) filter (where stands), 0)
    from held group by 1, 2, 3, 4;
end $$;

-- The number of the first line that takes an event, or null. It costs one look-up in each index, however many lines
-- there are. Most plans need one index, and skipping the loop over them makes that twice as quick.
create or replace function usage_line_of(properties text, instant bigint, lines usage_lines) returns table (line integer)
language sql stable as $$
  select case when lines.otherwise is not null
    then coalesce(((select (lines).indexes[1].numbers) ->> usage_values(parsed, lines.names))::integer,
      nullif(lines.otherwise, 0))
    else (
      select min(number)
      from (select (i.numbers ->> usage_values(parsed, i.names))::integer as number from unnest(lines.indexes) i offset 0) found
      where (instant < lines.starts[number] or instant >= lines.ends[number]) is not true) end
  from (select nullif(properties, '')::json as parsed offset 0) once
$$;

-- Locks subjects until the transaction ends. New ones are created in the order of their hashes, and then all are
-- locked in the order of their ids. Nothing locks subjects in any other way, so these locks cannot deadlock.
create or replace function usage_lock_subjects(names text[], out ids integer[], out has_cutoffs boolean)
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  hashes bytea[] := array(select usage_subject_hash(name) from unnest(names) as name);
  busy json;
begin
  -- A restore makes indexes and triggers last. A write before then could count twice, or miss its rollup.
  if to_regclass('usage_log_key') is null or not exists (
    select from pg_trigger where tgrelid = 'usage_log'::regclass and tgname = 'usage_log_roll_up') then
    raise exception 'it is being restored' using errcode = 'cannot_connect_now';
  end if;

  ids := array(select (select id from usage_subject where hash = n.hash) from unnest(hashes) as n(hash));
  if array_position(ids, null) is not null then
    insert into usage_subject (hash, name)
    select hash, name from unnest(ids, hashes, names) as n(id, hash, name) where id is null order by hash
    on conflict do nothing;
    ids := array(select coalesce(n.id, (select id from usage_subject where hash = n.hash))
      from unnest(ids, hashes) as n(id, hash));
  end if;

  -- A batch that waited for a long lock would hold up all its other subjects, so the caller is told at once.
  if exists (select from usage_long_lock) then
    select json_agg(names[array_position(ids, subject_id)]) into busy from usage_long_lock
    where case when subject_id = any (ids) then not pg_try_advisory_xact_lock_shared(tableoid::integer, subject_id) end;
    if busy is not null then
      raise exception 'a subject is locked for a long time' using errcode = 'USG01', detail = busy;
    end if;
  end if;

  select bool_or(erased_ms is not null or cleared_before_ms is not null) into has_cutoffs
  from (select erased_ms, cleared_before_ms from usage_subject where id = any (ids) order by id for no key update) s;
end $$;

-- Takes erased events out of their meters' daily totals, which usage_roll_up raised.
create or replace function usage_lower_days() returns trigger language plpgsql set jit = off as $$
begin
  insert into usage_day as d (day, meter_id, writer, event_count, total)
  select occurred_ms / 86400000, meter_id, pg_backend_pid(), -count(*), -sum(quantity) from erased group by 1, 2
  on conflict (day, meter_id, writer) do update set
    event_count = d.event_count + excluded.event_count, total = d.total + excluded.total;
  return null;
end $$;

create trigger usage_log_lower_days after delete on usage_log
  referencing old table as erased execute function usage_lower_days();

-- usage_values, for any number of properties.
create or replace function usage_many_values(properties json, names text[]) returns text language plpgsql stable parallel safe as $$
declare
  joined text := concat(properties -> names[1]);
begin
  for i in 2..cardinality(names) loop
    joined := concat(joined, E'\\n', properties -> names[i]);
  end loop;
  return joined;
end $$;

-- Tells the billing job which ended periods these stretches of locked subjects' time fall in, or count toward.
-- An event on a meter that carries may also set the opening level of any later period.
create or replace function usage_mark_late(ids integer[], meter_ids integer[], firsts bigint[], lasts bigint[], appended bigint)
returns void language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  now_ms bigint := usage_now();
begin
  update usage_period p set late_sequence = appended
  from unnest(ids, meter_ids, firsts, lasts) as t(subject_id, meter_id, first_ms, last_ms)
  -- The subtraction keeps the planner off the index of all periods by their start.
  where p.subject_id = t.subject_id and p.to_ms > t.first_ms
    and (t.last_ms - coalesce(p.prior_from_ms, p.from_ms) >= 0
      or p.terms -> 'meters' -> (select name from usage_meter where id = t.meter_id) ->> 'carry' = 'true')
    and (p.to_ms <= now_ms or p.closed_ms is not null or p.is_last) and not p.erased;
end $$;

-- Whether totals that counted this event may be stored now. It never waits. Erasure takes the same lock before it
-- removes a subject's cached totals, so a read that began before the erasure cannot bring them back.
create or replace function usage_may_cache(of_subject integer, of_meter integer, first_ms bigint, last_sequence bigint)
returns boolean language plpgsql set enable_seqscan = off set enable_bitmapscan = off as $$
begin
  if not pg_try_advisory_xact_lock(usage_cache_lock(of_subject)) then return false; end if;
  return exists (select from usage_rows(of_subject, of_meter, first_ms, first_ms + 1, last_sequence + 1, null, null));
end $$;

-- A process with no provider asks this in each read of the log. With Postgres alone, the planner folds it away.
create or replace function usage_may_read(meters text[]) returns boolean language sql stable as $$ select true $$;

-- In a database that has had an external sink, this replaces it with a real check.
select usage_install_routing() where exists (select from usage_home);

-- The answer to one selection. \`fresh\` holds newly hashed hours, on their way to the cache.
create type usage_measurement as (
  event_count bigint, total numeric, first_ms bigint, last_ms bigint, last_sequence bigint, arrivals numeric,
  root bytea, hours bytea, fresh usage_hour[], behind boolean
);

-- Totals and digests for a list of selections. With from_rows, no cached hash is used.
create or replace function usage_measure(selections json, from_rows boolean) returns setof usage_measurement
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  asked record;
  m usage_measurement;
  fresh usage_hour[] := '{}';
  one usage_hour;
  behind boolean := exists (select from usage_inbox);
begin
  -- The usual answer, a sum of hours that are all hashed, comes from this one statement for the whole list.
  -- usage_measure_subject would give the same, at the cost of two more calls for each.
  for asked in
    select given as selection, plain_sum and complete as is_cached, measurement
    from json_populate_recordset(null::usage_selection, selections) given, lateral (
      select not usage_measure.from_rows and given.subject is not null and given.aggregation = 'sum'
        and given.wanted is null and given.unwanted is null as plain_sum) kind, lateral (
      select coalesce(bool_and(hash is not null and first_ms >= given.from_ms and last_ms < given.to_ms
          and last_sequence < given.before), true) as complete,
        (sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
          sha256(coalesce(string_agg(hash, ''), '')), string_agg(int4send(hour) || hash, '') filter (where given.with_hours),
          null, behind)::usage_measurement as measurement
      from (
        select * from usage_hour
        where subject_id = (select id from usage_subject j where j.hash = usage_subject_hash(given.subject))
          and meter_id = (select id from usage_meter where name = given.meter collate "C")
          and hour between (given.from_ms / 3600000)::integer and ((given.to_ms - 1) / 3600000)::integer
          and plain_sum order by hour) h) cached
  loop
    if asked.is_cached then
      return next asked.measurement;
      continue;
    end if;
    m := usage_measure_selection(asked.selection, from_rows);
    foreach one in array coalesce(m.fresh, '{}') loop
      fresh := array_append(fresh, one);
    end loop;
    m.fresh := null;
    m.behind := behind;
    return next m;
  end loop;
  -- Last, so that the row locks are held for a moment only.
  if cardinality(fresh) > 0 then perform usage_cache_hashes(fresh); end if;
end $$;

-- Totals and hashes for the lines of each selection that have events, from the log alone and whatever their number.
-- Selection i is divided by tables[table_numbers[i]]. It is stable, so it reads one snapshot.
create or replace function usage_measure_lines(selections json, tables json, table_numbers integer[])
returns table (
  selection integer, line integer, event_count bigint, total numeric, first_ms bigint, last_ms bigint,
  last_sequence bigint, arrivals numeric, root bytea, hours bytea
) language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set enable_hashagg = off set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
  all_lines usage_lines[] := array(select l from json_populate_recordset(null::usage_lines, tables) l);
  number integer := 0;
  s usage_selection;
  lines usage_lines;
  subject integer;
  meter integer;
  is_large boolean;
  edges bigint[];
begin
  for s in select * from json_populate_recordset(null::usage_selection, selections) loop
    number := number + 1;
    lines := all_lines[table_numbers[number]];
    subject := usage_subject_id(s.subject);
    meter := usage_meter_id(s.meter);
    -- Starting workers takes a few milliseconds. A large window is sorted an hour at a time, which fits in memory.
    is_large := exists (select from usage_log
      where subject_id = subject and meter_id = meter and occurred_ms >= s.from_ms and occurred_ms < s.to_ms offset 5000);
    edges := array[s.from_ms];
    if is_large then
      edges := array(select greatest(s.from_ms, hour * 3600000::bigint) from usage_logged_hours(subject, meter, s.from_ms, s.to_ms) as hour);
    end if;
    edges := edges || s.to_ms;

    return query
      with totals as materialized (
        select * from usage_total_lines_from_rows(subject, meter, s, lines) where lines.aggregation <> 'sum'
      )
      select number, line, sum(event_count)::bigint, coalesce((select t.total from totals t where t.line = h.line), sum(total)),
        min(first_ms), max(last_ms), max(last_sequence), sum(arrivals), sha256(string_agg(hash, '')),
        string_agg(int4send(hour) || hash, '')
      from (
        select * from usage_hash_lines(subject, meter, s.before, lines, edges, 1, 1) where not is_large
        union all
        select * from usage_hash_lines_in_parallel(subject, meter, s.before, lines, edges) where is_large
        order by line, hour
      ) h where line is not null group by line;
  end loop;
end $$;

-- Measures one selection, of one subject or of all. docs/reference/digests.md gives the bytes that are hashed.
create or replace function usage_measure_selection(s usage_selection, from_rows boolean) returns usage_measurement
language plpgsql stable as $$
declare
  meter integer;
  subject integer;
  m usage_measurement;
begin
  s.from_rows := from_rows;
  select (select id from usage_meter where name = s.meter collate "C"),
    (select id from usage_subject where hash = usage_subject_hash(s.subject)) into meter, subject;
  if s.subject is not null then
    m := usage_measure_subject(subject, meter, s, from_rows);
  else
    with subjects as (
      select j.name, one.*
      from unnest(usage_subjects_in(s)) as found(id)
      join usage_subject j using (id), usage_measure_subject(j.id, meter, s, from_rows) one
      where one.event_count > 0
    )
    select sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
      sha256(coalesce(string_agg(convert_to(name, 'UTF8') || '\\x1f'::bytea || root, '' order by name), '')),
      null, array(select f from subjects, unnest(fresh) f limit 10000)
    into m from subjects;
  end if;
  if s.aggregation = 'latest' then
    m.total := usage_latest(s);
  elsif s.aggregation <> 'sum' then
    select total into m.total from usage_cells(s, array[s.from_ms, s.to_ms], false, '{}');
  end if;
  return m;
end $$;

-- One subject's sum and hashes. Stable, so rollups and rows come from the caller's one snapshot.
create or replace function usage_measure_subject(of_subject integer, of_meter integer, s usage_selection, from_rows boolean)
returns usage_measurement language plpgsql stable as $$
declare
  first_hour integer := s.from_ms / 3600000;
  last_hour integer := (s.to_ms - 1) / 3600000;
  from_ms bigint := s.from_ms;
  to_ms bigint := s.to_ms;
  unfiltered boolean := s.wanted is null and s.unwanted is null;
  with_hours boolean := s.with_hours;
  m usage_measurement;
begin
  with rollups as (
    select *, unfiltered and first_ms >= from_ms and last_ms < to_ms and last_sequence < s.before as whole from usage_hour
    where not from_rows and subject_id = of_subject and meter_id = of_meter and hour between first_hour and last_hour
  ), to_hash as (
    select hour, whole, event_count as size from rollups where hash is null or not whole
    union all
    select hour, false, 500 from usage_logged_hours(of_subject, of_meter, from_ms, to_ms) as hour where from_rows
  ), job as (
    -- Starting workers takes a few milliseconds. Without rollups, the number of events is a guess.
    select count(*) > 1 and sum(size) > 30000 as is_large from to_hash
  ), measured as (
    select hour, event_count, total, first_ms, last_ms, last_sequence, arrivals, hash, null::usage_hour as fresh
    from rollups where hash is not null and whole
    union all
    select h.hour, event_count, total, first_ms, last_ms, last_sequence, arrivals, hash, case when whole then h end
    from to_hash t, usage_hash_hour(of_subject, of_meter, t.hour, from_ms, to_ms, s.before, s.wanted, s.unwanted) h
    where not (select is_large from job)
    union all
    select hour, event_count, total, first_ms, last_ms, last_sequence, arrivals, hash, case when unfiltered and not from_rows then h end
    from usage_hash_in_parallel(of_subject, of_meter, array(select hour from to_hash), s) h
    where (select is_large from job)
    order by hour
  )
  select sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
    sha256(coalesce(string_agg(hash, ''), '')), string_agg(int4send(hour) || hash, '') filter (where with_hours),
    array_agg(fresh) filter (where (fresh).hash is not null)
  into m from measured;
  return m;
end $$;

-- A subject's last selected event before the window that no correction has voided. It steps back one instant at a
-- time, since a correction shares its event's instant, so a long history costs nothing.
create or replace function usage_opening(of_subject integer, of_meter integer, s usage_selection) returns setof usage_log
language plpgsql stable rows 1 set enable_sort = off as $$
begin
  loop
    s.to_ms := s.from_ms;
    select occurred_ms into s.from_ms from usage_rows(of_subject, of_meter, 0, s.to_ms, s.before, s.wanted, s.unwanted)
    order by occurred_ms desc limit 1;
    exit when not found;
    return query
      select * from usage_rows(of_subject, of_meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l
      where l.key not in (select key from usage_voided(array[of_subject], of_meter, s))
      order by l.occurred_ms desc, l.key desc limit 1;
    exit when found;
  end loop;
end $$;

-- The log has no index across subjects, which would slow every append. So all subjects are read a
-- slice of time at once, from those that the rollup shows to be active in it.
create or replace function usage_page(s usage_selection, after_ms bigint, after_key bytea, wanted_rows integer)
returns setof usage_log language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan set enable_sort = off as $$
declare
  meter integer := usage_meter_id(s.meter);
  subject integer := usage_subject_id(s.subject);
  slice_from bigint := greatest(s.from_ms, after_ms);
  slice_to bigint;
  next_hour integer;
  active record;
  widen numeric := 1.5;
  found_rows integer;
begin
  if s.subject is not null then
    return query select * from usage_rows(subject, meter, slice_from, s.to_ms, s.before, s.wanted, s.unwanted) l
      where l.occurred_ms > after_ms or l.key > after_key order by l.occurred_ms, l.key limit wanted_rows;
    return;
  end if;

  while wanted_rows > 0 and slice_from < s.to_ms loop
    select min(hour) into next_hour from usage_meter_hours(meter)
    where hour >= (slice_from / 3600000)::integer;
    exit when next_hour is null;
    select min(first_ms) as first_ms, max(last_ms) as last_ms, sum(event_count) as event_count into active
    from usage_meter_hours(meter) where hour = next_hour;

    slice_from := greatest(slice_from, active.first_ms);
    slice_to := least(s.to_ms, (next_hour + 1) * 3600000::bigint,
      slice_from + ceil((active.last_ms - active.first_ms + 1) * widen * wanted_rows / active.event_count));
    if slice_to > active.last_ms then slice_to := least(s.to_ms, (next_hour + 1) * 3600000::bigint); end if;
    return query
      select l.* from usage_meter_hours(meter) h, lateral (
        select * from usage_rows(h.subject_id, meter, slice_from, slice_to, s.before, s.wanted, s.unwanted) r
        where r.occurred_ms > after_ms or r.key > after_key order by r.occurred_ms, r.key limit wanted_rows) l
      where h.hour = next_hour and h.last_ms >= slice_from and h.first_ms < slice_to
      order by l.occurred_ms, l.key limit wanted_rows;
    get diagnostics found_rows = row_count;
    wanted_rows := wanted_rows - found_rows;
    slice_from := slice_to;
    widen := least(widen * 4, 1e12);
  end loop;
end $$;

-- A page of one subject's events, newest first, from just before the given instant and key.
create or replace function usage_page_back(s usage_selection, before_ms bigint, before_key bytea, wanted_rows integer)
returns setof usage_log language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
  meter integer := usage_meter_id(s.meter);
  subject integer := usage_subject_id(s.subject);
begin
  return query
    select * from usage_rows(subject, meter, s.from_ms, least(s.to_ms, before_ms + 1), s.before, s.wanted, s.unwanted) l
    where l.occurred_ms < before_ms or l.key < before_key
    order by l.occurred_ms desc, l.key desc limit wanted_rows;
end $$;

-- The selected events, in parts that each lie in one bucket and agree in the properties \`names\`, which must include
-- those that the selection filters by. An hour comes from a cache where one can answer, and otherwise from its events.
create or replace function usage_parts(of_subject integer, of_meter integer, s usage_selection, edges bigint[], names text[])
returns table (bucket integer, subject_id integer, properties text, total numeric, event_count bigint, largest bigint)
language sql stable as $$
  with hours as (
    select h.*, p.combinations, p.totals, p.event_counts, case when s.aggregation = 'max' then p.largest end as largests
    from (
      select subject_id, hour, total, largest, event_count, last_sequence, width_bucket(first_ms, edges) as bucket,
        first_ms >= s.from_ms and last_ms < s.to_ms and last_sequence < s.before
          and width_bucket(first_ms, edges) = width_bucket(last_ms, edges) as whole
      from (select * from usage_hour where subject_id = of_subject and meter_id = of_meter
            union all
            select * from usage_meter_hours(of_meter) where s.subject is null) h
      where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer
    ) h left join lateral (
      select * from usage_property_hour p
      where h.whole and cardinality(usage_parts.names) > 0 and h.event_count >= usage_worth_caching()
        and (p.subject_id, p.meter_id, p.hour) = (h.subject_id, of_meter, h.hour) and p.names @> usage_parts.names collate "C"
        and (p.event_count, p.last_sequence) = (h.event_count, h.last_sequence) and p.combinations is not null
      order by cardinality(p.names) limit 1) p on true
  ), cached as (
    select bucket, subject_id, properties, sum(total), sum(event_count)::bigint, max(largest)
    from (select bucket, subject_id, unnest(combinations) as properties, unnest(totals) as total,
            unnest(event_counts) as event_count, unnest(largests) as largest from hours) cells
    group by 1, 2, 3
  )
  select bucket, subject_id, '', total, event_count, largest from hours where whole and cardinality(names) = 0
  union all
  select * from cached
  where (s.wanted is null or properties::jsonb @> s.wanted) and (properties::jsonb @> any (s.unwanted)) is not true
  union all
  select width_bucket(l.occurred_ms, edges), h.subject_id, l.properties, l.quantity, 1, l.quantity
  from hours h, usage_rows(h.subject_id, of_meter, greatest(s.from_ms, h.hour * 3600000::bigint),
    least(s.to_ms, (h.hour + 1) * 3600000::bigint), s.before, s.wanted, s.unwanted) l
  where not h.whole or (cardinality(names) > 0 and h.combinations is null)
$$;

-- What a subject's balance must pay for beyond the log: its open holds, and the rows of metered tables that wait in
-- the inbox. Null if there is nothing.
create or replace function usage_pending_usage(of_subject integer, instant bigint) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  return (
    select json_agg(pending) from (
      select (select name from usage_meter where id = meter_id) as meter, sum(quantity) as quantity, properties,
        period_id as "periodId"
      from usage_reservation where subject_id = of_subject and expires_ms > instant and settled_ms is null
      group by meter_id, properties, period_id
      union all
      select i.meter, coalesce(sum(usage_inbox_quantity(i.quantity)), 0), '', null
      from usage_subject s join usage_inbox i on hashtext(i.subject) = hashtext(s.name) and i.subject = s.name
      where s.id = of_subject and exists (select from usage_inbox) group by i.meter
    ) pending);
end $$;

-- Changes whenever a plan does, so that a process can tell whether its copy of the plans is current.
create or replace function usage_plans_revision() returns text language plpgsql stable as $$
begin
  return (select concat(count(*), ' ', extract(epoch from max(updated_at))) from usage_plan);
end $$;

-- Notes whose thresholds to check, in the transaction that appends their events, so that no stop can lose a check.
create or replace function usage_queue_threshold_checks() returns trigger language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  if current_setting('medusa_usage.checks_thresholds', true) = 'on' or not exists (select from usage_watched_meter) then
    return null;
  end if;
  insert into usage_threshold_check (subject_ids, meters)
  select array_agg(subject_id), array_agg(m.name)
  from (select distinct subject_id, meter_id from appended) a join usage_meter m on m.id = a.meter_id
  where exists (select from usage_watched_meter w where w.name = m.name offset 0)
  having count(*) > 0;
  return null;
end $$;

create trigger usage_log_queue_threshold_checks after insert on usage_log
  referencing new table as appended execute function usage_queue_threshold_checks();

-- All that a quota decision needs, from one snapshot: a row is in a counter or in the inbox, never both.
-- What belongs to the subject, and not to the meter, is null where the row before has the same subject.
create or replace function usage_quota_facts(subjects text[], meters text[], locking boolean)
returns table (
  now_ms bigint, subject_id integer, next_period_ms bigint, period json, counters text, reserved numeric,
  has_cutoffs boolean, limits json, plans_revision text, wallet json
) language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
  ids integer[];
  instant bigint;
  locked record;
  any_cutoff boolean;
  revision text;
  meter_names text[];
  meter_ids integer[];
begin
  if locking then
    locked := usage_lock_subjects(subjects);
    ids := locked.ids;
    -- Whoever locks accounts and then appends must announce their thresholds, so no later check is queued.
    perform set_config('medusa_usage.checks_thresholds', 'on', true);
    any_cutoff := locked.has_cutoffs;
  end if;
  instant := usage_now();
  revision := usage_plans_revision();
  select array_agg(name), array_agg(id) into meter_names, meter_ids from usage_meter where name = any (meters collate "C");
  -- Each "exists" runs once, and spares a look-up for each subject where that feature is not in use.
  return query
    select instant, a.subject_id,
      case when a.is_first and exists (select from usage_subscription) then
        (select next_ms from usage_subscription where subject_id = a.subject_id) end,
      case when a.is_first and exists (select from usage_period) then (select json_build_object('to', to_ms, 'quotaFrom', quota_from_ms, 'quotaTo', quota_to_ms, 'assignment', choice,
          'trial', trial, 'isVersion1', inputs is null,
          -- Terms with many rates take longer to parse than the rest of this, and matter only if the plan is gone.
          'quotas', case when not exists (select from usage_plan where name = choice ->> 'plan' offset 0) then terms -> 'quotas' end)
       from usage_period where subject_id = a.subject_id and instant - from_ms >= 0 and not erased
       order by to_ms desc limit 1) end,
      -- Joined by hand: json_build_object looks up the type of each value, which took a tenth of a decision.
      (select '[' || string_agg(concat('{"per":"', per, '","from":', from_ms, ',"to":', to_ms, ',"corrected":',
          corrected, ',"granted":', granted, ',"announced":',
          case when announced = '{}' then '[]' else to_json(announced) end, ',"used":', used + case when exists (select from usage_inbox) then (
            select coalesce(sum(usage_inbox_quantity(i.quantity)), 0) from usage_inbox i
            where hashtext(i.subject) = hashtext(a.subject) and i.subject = a.subject and i.meter = a.meter
              and i.occurred_ms >= c.from_ms and i.occurred_ms < c.to_ms) else 0 end, '}'), ',') || ']'
       from usage_counter c where meter_id = a.meter_id and subject_id = a.subject_id and to_ms > instant),
      case when exists (select from usage_reservation) then (select coalesce(sum(quantity), 0) from usage_reservation
       where subject_id = a.subject_id and meter_id = a.meter_id and expires_ms > instant and settled_ms is null)
      else 0 end,
      any_cutoff,
      case when a.is_first and exists (select from usage_limit) then (select json_build_object('quotas', quotas, 'spendLimit', spend_limit,
         'customerSpendLimit', customer_spend_limit)
       from usage_limit where subject_id = a.subject_id) end,
      revision,
      case when a.is_first and exists (select from usage_wallet) then (
        select json_build_object('stamp', stamp, 'transaction', pg_current_xact_id_if_assigned(), 'announced', announced,
          'pending', case when exists (select from usage_reservation) or exists (select from usage_inbox)
            then usage_pending_usage(subject_id, instant) end)
        from usage_wallet where subject_id = a.subject_id) end
    from (
      select subject, meter, subject is distinct from lag(subject) over () as is_first,
        coalesce(ids[position], usage_subject_id(subject)) as subject_id,
        meter_ids[array_position(meter_names, meter collate "C")] as meter_id
      from unnest(subjects, meters) with ordinality as asked(subject, meter, position) offset 0
    ) a;
end $$;

-- Keeps tables append-only. The one exception is the erasure of a subject's events.
create or replace function usage_refuse_change() returns trigger language plpgsql as $$
declare
  is_empty boolean;
begin
  if tg_op = 'DELETE' and tg_table_name = 'usage_log' then
    if current_setting('medusa_usage.erasing', true) = old.subject_id::text then return old; end if;
  elsif tg_op = 'TRUNCATE' then
    execute format('select not exists (select from %s)', tg_relid::regclass) into is_empty;
    if is_empty or current_setting('medusa_usage.allow_truncate', true) = 'on' then return null; end if;
    raise exception '% is append-only: TRUNCATE is refused', tg_table_name
      using hint = 'In a test database, set medusa_usage.allow_truncate = on.';
  end if;
  raise exception '% is append-only: % is refused', tg_table_name, tg_op
    using hint = 'Answer a wrong event with correct(), and remove a subject with eraseSubject().';
end $$;

create trigger usage_log_append_only before update or delete on usage_log
  for each row execute function usage_refuse_change();

create trigger usage_log_no_truncate before truncate on usage_log execute function usage_refuse_change();

create trigger usage_result_append_only before update or delete on usage_result
  for each row execute function usage_refuse_change();

create trigger usage_result_no_truncate before truncate on usage_result execute function usage_refuse_change();

create trigger usage_sink_commit_no_truncate before truncate on usage_sink_commit
  execute function usage_refuse_change();

create trigger usage_credit_no_truncate before truncate on usage_credit execute function usage_refuse_change();

create trigger usage_credit_void_no_truncate before truncate on usage_credit_void
  execute function usage_refuse_change();

-- Keeps credits and their voids append-only.
create or replace function usage_refuse_credit_change() returns trigger language plpgsql as $$
begin
  raise exception '% is append-only: % is refused', tg_table_name, tg_op
    using hint = 'Take a credit back with voidCredit().';
end $$;

create trigger usage_credit_append_only before update or delete on usage_credit
  for each row execute function usage_refuse_credit_change();

create trigger usage_credit_void_append_only before update or delete on usage_credit_void
  for each row execute function usage_refuse_credit_change();

-- Stops a process that does not know of a move, which then keeps its events and tries again.
-- usage_install_routing creates its trigger.
create or replace function usage_refuse_moved() returns trigger language plpgsql as $$
declare
  moved usage_home;
begin
  perform pg_advisory_xact_lock_shared(usage_homes_lock());
  if current_setting('medusa_usage.routed', true) = 'on' then return null; end if;
  for moved in select * from usage_home where sink <> 'postgres' or target is not null loop
    if exists (select from appended where meter_id = (select usage_meter_id(moved.meter))) then
      raise exception 'the meter "%" is moving or has moved to the sink "%"',
        moved.meter, coalesce(moved.target, moved.sink) using errcode = 'serialization_failure';
    end if;
  end loop;
  return null;
end $$;

-- Fails if one of the meters (with null, any meter) has left Postgres, where only an outdated copy of it remains.
create or replace function usage_refuse_moved_read(meters text[]) returns boolean language plpgsql stable as $$
declare
  moved_to text := (select min(sink) from usage_home where sink <> 'postgres' and (meters is null or meter = any (meters)));
begin
  if moved_to is null then return true; end if;
  raise exception 'A meter has moved to the sink "%", which this process''s providers lack.', moved_to
    using errcode = 'serialization_failure';
end $$;

-- During a deploy a process of release 0.1.0 may still be billing. It would charge a prorated base in full, and one
-- that was paid in advance again. Refused here, it logs the period as failed and leaves it to a newer process.
create or replace function usage_refuse_old_rules() returns trigger language plpgsql as $$
begin
  if (select inputs is not null from usage_period where id = new.period_id) then
    raise exception 'Period % was opened by a newer medusa-usage, and only that can bill it.', new.period_id
      using errcode = 'check_violation';
  end if;
  return new;
end $$;

create trigger usage_result_of_its_version before insert on usage_result
  for each row when (new.version = 1) execute function usage_refuse_old_rules();

-- Periods that open late are priced by the version of their time, so a version never changes.
create or replace function usage_refuse_version_change() returns trigger language plpgsql as $$
begin
  raise exception 'a version of a plan never changes' using hint = 'Make a new one with savePlan().';
end $$;

create trigger usage_plan_version_immutable before update or delete on usage_plan_version
  for each row execute function usage_refuse_version_change();

-- What usage_credit_draw should hold for a subject, from the results themselves.
create or replace function usage_result_draws(of_subject integer) returns setof usage_credit_draw language sql stable as $$
  select p.subject_id, r.id, line ->> 'creditId', p.from_ms, -(line ->> 'amount')::bigint
  from usage_period p join usage_result r on r.period_id = p.id, json_array_elements(r.document -> 'lines') as line
  where p.subject_id = of_subject and line ->> 'type' = 'credit'
$$;

-- Adds appended events to their hourly and daily rows, and marks the ended periods that they fall in.
-- One trigger does all three, so that the batch is scanned once.
create or replace function usage_roll_up() returns trigger language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  touched record;
begin
  with hours as (
    select subject_id, meter_id, (occurred_ms / 3600000)::integer as hour, count(*) as event_count,
      sum(quantity) as total, min(occurred_ms) as first_ms, max(occurred_ms) as last_ms,
      max(sequence) as last_sequence, max(quantity) as largest
    from appended group by 1, 2, 3
  ), raised as (
    insert into usage_hour as h (subject_id, meter_id, hour, event_count, total, first_ms, last_ms, last_sequence, largest)
    select * from hours
    on conflict (subject_id, meter_id, hour) do update set
      event_count = h.event_count + excluded.event_count,
      total = h.total + excluded.total,
      first_ms = least(h.first_ms, excluded.first_ms),
      last_ms = greatest(h.last_ms, excluded.last_ms),
      last_sequence = greatest(h.last_sequence, excluded.last_sequence),
      largest = greatest(h.largest, excluded.largest),
      hash = null
  ), days as (
    -- Each connection raises a row of its own, so that none waits for another.
    insert into usage_day as d (day, meter_id, writer, event_count, total)
    select hour / 24, meter_id, pg_backend_pid(), sum(event_count), sum(total) from hours group by 1, 2
    on conflict (day, meter_id, writer) do update set
      event_count = d.event_count + excluded.event_count, total = d.total + excluded.total
  )
  select array_agg(subject_id) as ids, array_agg(meter_id) as meter_ids, array_agg(first_ms) as firsts, array_agg(last_ms) as lasts,
    max(last_sequence) as sequence, exists (select from usage_period) as any_period
  into touched from hours;
  if touched.any_period then
    perform usage_mark_late(touched.ids, touched.meter_ids, touched.firsts, touched.lasts, touched.sequence);
  end if;
  return null;
end $$;

create trigger usage_log_roll_up after insert on usage_log
  referencing new table as appended execute function usage_roll_up();

-- The id of the period that a subject is in at an instant, or null.
create or replace function usage_running_period(subject integer, now_ms bigint) returns text
language plpgsql set enable_seqscan = off as $$
begin
  -- The subtraction keeps the planner off the index of all periods by their start.
  return (select id from usage_period
    where subject_id = subject and to_ms > now_ms and now_ms - from_ms >= 0 and not erased order by to_ms limit 1);
end $$;

-- A period that opens, ends or closes changes its subject's balance. One whose terms speak of money gets it a wallet.
create or replace function usage_stamp_period_wallet() returns trigger language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  update usage_wallet set stamp = default, unreviewed = true where subject_id = coalesce(new.subject_id, old.subject_id);
  if not found and (strpos(new.inputs::text, '"included":') > 0 or strpos(new.terms::text, '"prepaid":') > 0
    or strpos(new.terms::text, '"spendLimit":') > 0) then
    insert into usage_wallet (subject_id) values (new.subject_id);
  end if;
  return null;
end $$;

create trigger usage_period_stamp_wallet after insert or delete or update of to_ms, terms, inputs, closed_ms on usage_period
  for each row execute function usage_stamp_period_wallet();

-- Tells every process that these subjects' balances have changed. A decision raises its own notices.
create or replace function usage_stamp_wallets() returns trigger language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  if exists (select from usage_wallet) then
    update usage_wallet set stamp = pg_current_xact_id(),
      unreviewed = unreviewed or current_setting('medusa_usage.checks_thresholds', true) is distinct from 'on'
    where subject_id = any (array(select distinct subject_id from appended));
  end if;
  return null;
end $$;

create trigger usage_log_stamp_wallets after insert on usage_log
  referencing new table as appended execute function usage_stamp_wallets();

-- The selection's subject, or else every subject with events in its hours.
create or replace function usage_subjects_in(s usage_selection) returns integer[] language plpgsql stable as $$
declare
  meter integer := usage_meter_id(s.meter);
begin
  if s.subject is not null then return array[usage_subject_id(s.subject)]; end if;
  if s.from_rows then return array(select id from usage_subject); end if;
  return array(select distinct subject_id from usage_meter_hours(meter)
    where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer);
end $$;

-- For each selection, the total and the number of events of each of its lines. Selection i is divided by
-- tables[table_numbers[i]], since many subjects share one plan. What it works out is cached for the next call.
create or replace function usage_total_lines(selections json, tables json, table_numbers integer[])
returns table (totals text, event_counts text) language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  all_lines usage_lines[] := array(select l from json_populate_recordset(null::usage_lines, tables) l);
  asked record;
  answer record;
  kept usage_line_total;
begin
  for asked in
    select s, usage_subject_id(s.subject) as subject_id, usage_meter_id(s.meter) as meter_id,
      all_lines[table_numbers[row_number() over ()]] as lines
    from json_populate_recordset(null::usage_selection, selections) s
  loop
    answer := usage_current_line_totals(asked.subject_id, asked.meter_id, asked.s, asked.lines);
    kept := answer.kept;
    if answer.is_new and kept.event_count >= usage_worth_caching()
      and usage_may_cache(kept.subject_id, kept.meter_id, answer.first_ms, kept.last_sequence) then
      kept.stored_day := usage_now() / 86400000;
      update usage_line_total t
      set (event_count, last_sequence, stored_day, totals, event_counts) =
        (kept.event_count, kept.last_sequence, kept.stored_day, kept.totals, kept.event_counts)
      where (t.subject_id, t.meter_id, t.from_ms, t.to_ms, t.lines_hash) =
        (kept.subject_id, kept.meter_id, kept.from_ms, kept.to_ms, kept.lines_hash);
      if not found then
        kept.lines := to_jsonb(asked.lines);
        insert into usage_line_total select kept.* on conflict do nothing;
      end if;
    end if;
    totals := array_to_string(kept.totals, ',');
    event_counts := array_to_string(kept.event_counts, ',');
    return next;
  end loop;
end $$;

-- The total of each line that has events, by any aggregation, from one pass over the log and no cache.
create or replace function usage_total_lines_from_rows(of_subject integer, of_meter integer, s usage_selection, lines usage_lines)
returns table (line integer, total numeric, event_count bigint) language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
begin
  return query
    with voided as (
      select line, v.occurred_ms, v.key
      from usage_voided(array[of_subject], of_meter, s) v, usage_line_of(v.properties, v.occurred_ms, lines)
      where lines.aggregation <> 'sum'
    )
    select line, coalesce(case lines.aggregation
        when 'sum' then sum(quantity)
        when 'max' then max(quantity) filter (where stands)
        when 'latest' then (array_agg(quantity order by occurred_ms desc, key desc)
          filter (where stands and lines.aggregation = 'latest'))[1]
        when 'unique' then count(distinct value collate "C") filter (where stands and value is not null) end, 0),
      count(*)
    from (
      select line, occurred_ms, key, quantity, (line, occurred_ms, key) not in (select * from voided) as stands,
        case when lines.aggregation = 'unique' then nullif((nullif(properties, '')::jsonb -> lines.property)::text, 'null') end as value
      from usage_rows(of_subject, of_meter, s.from_ms, s.to_ms, s.before, null, null) l,
        usage_line_of(l.properties, l.occurred_ms, lines)
      where line is not null offset 0
    ) events group by line;
end $$;

-- The JSON text of each named property, one a line, and empty where it is missing. Stored JSON is canonical, so equal
-- values have equal text. The usual cases are spelled out, since a loop for each event would cost several times as much.
create or replace function usage_values(properties json, names text[]) returns text language sql stable as $$
  select case cardinality(names)
    when 0 then ''
    when 1 then concat(properties -> names[1])
    when 2 then concat(properties -> names[1], E'\\n', properties -> names[2])
    when 3 then concat(properties -> names[1], E'\\n', properties -> names[2], E'\\n', properties -> names[3])
    else usage_many_values(properties, names) end
$$;

-- What a meter that is not a sum leaves out: corrections, and the events that they name.
-- \`properties\` are those of the correction.
create or replace function usage_voided(subject_ids integer[], of_meter integer, s usage_selection)
returns table (occurred_ms bigint, key bytea, properties text) language sql stable as $$
  select l.occurred_ms, v.key, l.properties
  from unnest(subject_ids) as subject_id,
    usage_rows(subject_id, of_meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l,
    jsonb_extract_path(l.properties::jsonb, 'correction_of') as named,
    unnest(array[l.key, decode(substring(named #>> '{}' from '^uev_([0-9a-f]{64})$'), 'hex')]) as v(key)
  where strpos(l.properties, '"correction_of":') > 0 and named is not null and v.key is not null
$$;

-- Fewer events than this are read about as quickly as their cached totals would be, so a quiet subject stores none.
create or replace function usage_worth_caching() returns integer language sql immutable as $$ select 50 $$;

-- The cached totals of these subjects that a read would use and that the log does not bear out. A window's totals are
-- named by its first hour.
create or replace function usage_wrong_totals(subjects text[]) returns table (subject text, meter text, hour integer)
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
begin
  return query
    select given.name, (select name from usage_meter where id = wrong.meter_id), wrong.hour
    from (select name, usage_subject_id(name) as id from unnest(subjects) as name offset 0) given, lateral (
      select p.meter_id, p.hour
      from usage_property_hour p join usage_hour h using (subject_id, meter_id, hour, event_count, last_sequence)
      where p.subject_id = given.id and not exists (
        select from usage_hour_by_property(p.subject_id, p.meter_id, p.hour, p.names) logged where logged = p offset 0)
      union
      select t.meter_id, (t.from_ms / 3600000)::integer
      from usage_line_total t, jsonb_populate_record(null::usage_lines, t.lines) as stored_lines,
        jsonb_populate_record(null::usage_selection,
          jsonb_build_object('from_ms', t.from_ms, 'to_ms', t.to_ms, 'before', t.last_sequence + 1)) s
      where t.subject_id = given.id and exists (
        select from (
         select line::integer, total, event_count from unnest(t.totals, t.event_counts) with ordinality c(total, event_count, line)
         where total <> 0 or event_count <> 0
         union all select * from usage_total_lines_from_rows(t.subject_id, t.meter_id, s, stored_lines)) both_sides
        group by line, total, event_count having count(*) <> 2)
    ) wrong;
end $$;

set local check_function_bodies to default;
`)
  }

  override down(): void {
    this.addSql(`
set local check_function_bodies = off;

drop trigger if exists usage_log_stamp_wallets on usage_log;
drop trigger if exists usage_period_stamp_wallet on usage_period;
drop trigger if exists usage_plan_version_immutable on usage_plan_version;
drop trigger if exists usage_result_of_its_version on usage_result;
drop trigger if exists usage_credit_append_only on usage_credit;
drop trigger if exists usage_credit_void_append_only on usage_credit_void;
drop trigger if exists usage_log_queue_threshold_checks on usage_log;
drop trigger if exists usage_log_lower_days on usage_log;
drop function usage_wrong_totals;
drop function usage_worth_caching;
drop function usage_voided;
drop function usage_values;
drop function usage_total_lines_from_rows;
drop function usage_total_lines;
drop function usage_subjects_in;
drop function usage_stamp_wallets;
drop function usage_stamp_period_wallet;
drop function usage_running_period;
drop function usage_result_draws;
drop function usage_refuse_version_change;
drop function usage_refuse_old_rules;
drop function usage_refuse_moved_read;
drop function usage_refuse_credit_change;
drop function usage_quota_facts;
drop function usage_queue_threshold_checks;
drop function usage_plans_revision;
drop function usage_pending_usage;
drop function usage_parts;
drop function usage_page_back;
drop function usage_page;
drop function usage_opening;
drop function usage_measure_subject;
drop function usage_measure_selection;
drop function usage_measure_lines;
drop function usage_measure;
drop type usage_measurement;
drop function usage_may_read;
drop function usage_may_cache;
drop function usage_mark_late;
drop function usage_many_values;
drop function usage_lower_days;
drop function usage_line_of;
drop function usage_level_cells;
drop function usage_leaf;
drop function usage_latest;
drop function usage_install_routing;
drop function usage_hour_by_property;
drop function usage_hash_share;
drop function usage_hash_lines_in_parallel;
drop function usage_hash_lines;
drop type usage_line_hour;
drop function usage_hash_in_parallel;
drop function usage_group_values;
drop function usage_current_line_totals;
drop type usage_lines;
drop type usage_line_index;
drop function usage_credit_book;
drop function usage_cells;
drop type usage_selection;
drop function usage_cache_property_hours;
drop function usage_cache_lock;

do $views$ begin
  execute format('drop schema if exists %I cascade',
    'medusa_usage' || coalesce('_' || nullif(current_schema(), 'public'), ''));
end $views$;

drop table usage_threshold_check, usage_watched_meter;

alter table usage_subscription drop column carried;

drop index usage_result_closed;

truncate usage_log, usage_result;
alter table usage_result drop column version;

delete from usage_reservation where part > 0;
alter table usage_reservation drop column part, drop column properties, add primary key (id);

alter table usage_reservation drop column period_id;

alter table usage_log replica identity default;
alter table usage_inbox replica identity default;
alter table usage_sink_commit replica identity default;

drop table usage_producer_key;

drop table usage_process;

drop table usage_plan_version, usage_plan;

truncate usage_log, usage_result;
drop index usage_period_open;
alter table usage_period drop column inputs, drop column prior_from_ms, drop column trial;

alter table usage_grant drop column revoked_ms;
drop table usage_limit;

truncate usage_log, usage_result;
drop index usage_result_invoice;
drop table usage_order, usage_purchase, usage_purchase_cursor;

drop table usage_long_lock;

truncate usage_credit, usage_credit_void;
drop table usage_wallet, usage_credit_draw, usage_credit_void, usage_credit;

drop table usage_line_total, usage_property_hour;

drop trigger if exists usage_log_roll_up on usage_log;
drop trigger if exists usage_credit_no_truncate on usage_credit;
drop trigger if exists usage_credit_void_no_truncate on usage_credit_void;
drop trigger if exists usage_log_append_only on usage_log;
drop trigger if exists usage_log_no_truncate on usage_log;
drop trigger if exists usage_result_append_only on usage_result;
drop trigger if exists usage_result_no_truncate on usage_result;
drop trigger if exists usage_sink_commit_no_truncate on usage_sink_commit;

create type usage_selection as (subject text, meter text, from_ms bigint, to_ms bigint, before bigint, wanted jsonb, unwanted jsonb[], aggregation text, property text, with_hours boolean);

CREATE OR REPLACE FUNCTION usage_cells(s usage_selection, edges bigint[], by_subject boolean, by_properties text[])
 RETURNS TABLE(bucket integer, subject_id integer, group_values jsonb, total numeric, event_count bigint)
 LANGUAGE plpgsql
 STABLE
 SET enable_seqscan TO 'off'
 SET enable_bitmapscan TO 'off'
 SET enable_hashjoin TO 'off'
 SET enable_mergejoin TO 'off'
 SET jit TO 'off'
 SET plan_cache_mode TO 'force_generic_plan'
AS $function$
      #variable_conflict use_column
      declare
        meter integer := usage_meter_id(s.meter);
        subject integer := usage_subject_id(s.subject);
        subject_ids integer[];
        stands text := 'true';
      begin
        if s.aggregation <> 'sum' then
          subject_ids := usage_subjects_in(s);
          if exists (select from usage_voided(subject_ids, meter, s)) then
            stands := '(l.occurred_ms, l.key) not in (select * from usage_voided($1, $2, $3))';
          end if;
        end if;

        if s.aggregation in ('sum', 'max') and stands = 'true' and s.wanted is null and s.unwanted is null
          and cardinality(by_properties) = 0 then
          -- An hour whose events all lie in one bucket is read from its rollup, any other from its rows.
          return query
            with rollups as (
              select subject_id, hour, total, largest, event_count, width_bucket(first_ms, edges) as bucket,
                first_ms >= s.from_ms and last_ms < s.to_ms and last_sequence < s.before
                  and width_bucket(first_ms, edges) = width_bucket(last_ms, edges) as whole
              from (select * from usage_hour where subject_id = subject and meter_id = meter
                    union all
                    select * from usage_meter_hours(meter) where s.subject is null) h
              where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer
            )
            select bucket - 1, case when by_subject then subject_id end, '[]'::jsonb,
              case s.aggregation when 'sum' then sum(total) else max(largest) end, sum(event_count)::bigint
            from (
              select bucket, subject_id, total, largest, event_count from rollups where whole
              union all
              select width_bucket(l.occurred_ms, edges), r.subject_id, l.quantity, l.quantity, 1
              from rollups r, usage_rows(r.subject_id, meter, greatest(s.from_ms, r.hour * 3600000::bigint),
                least(s.to_ms, (r.hour + 1) * 3600000::bigint), s.before, null, null) l
              where not whole
            ) parts group by 1, 2;
          return;
        end if;

        subject_ids := coalesce(subject_ids, usage_subjects_in(s));
        return query execute format(
          $query$
            select %s, %s, jsonb_build_array(%s), coalesce(%s, 0)::numeric, count(*)
            from unnest($1) as id,
              usage_rows(id, $2, ($3).from_ms, ($3).to_ms, ($3).before, ($3).wanted, ($3).unwanted) l
            %s having count(*) > 0
          $query$,
          case when cardinality(edges) > 2 then 'width_bucket(l.occurred_ms, $4) - 1' else '0' end,
          case when by_subject then 'l.subject_id' else 'null::integer' end,
          (select string_agg(format($value$nullif(l.properties, '')::jsonb -> %L$value$, name), ', ')
           from unnest(by_properties) as name),
          format(case s.aggregation
            when 'sum' then 'sum(l.quantity)'
            when 'max' then 'max(l.quantity) filter (where %s)'
            when 'latest' then '(array_agg(l.quantity order by l.occurred_ms desc, l.key desc) filter (where %s))[1]'
            when 'unique' then $count$count(distinct
              nullif((nullif(l.properties, '')::jsonb -> ($3).property)::text, 'null') collate "C") filter (where %s)$count$
          end, stands),
          case when cardinality(edges) > 2 or by_subject or cardinality(by_properties) > 0 then 'group by 1, 2, 3' end
        ) using subject_ids, meter, s, edges;
      end $function$;

CREATE OR REPLACE FUNCTION usage_count_days()
 RETURNS trigger
 LANGUAGE plpgsql
 SET jit TO 'off'
AS $function$
      declare
        sign integer := case tg_op when 'DELETE' then -1 else 1 end;
      begin
        insert into usage_day as d (day, meter_id, writer, event_count, total)
        select occurred_ms / 86400000, meter_id, pg_backend_pid(), sign * count(*), sign * sum(quantity)
        from changed group by 1, 2
        on conflict (day, meter_id, writer) do update set
          event_count = d.event_count + excluded.event_count, total = d.total + excluded.total;
        return null;
      end $function$;
CREATE OR REPLACE TRIGGER usage_log_lower_days AFTER DELETE ON usage_log REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION usage_count_days();
CREATE OR REPLACE TRIGGER usage_log_raise_days AFTER INSERT ON usage_log REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION usage_count_days();

CREATE OR REPLACE FUNCTION usage_hash_hour(of_subject integer, of_meter integer, of_hour integer, from_ms bigint, to_ms bigint, before bigint, wanted jsonb, unwanted jsonb[])
 RETURNS SETOF usage_hour
 LANGUAGE sql
 STABLE
AS $function$
        select of_subject, of_meter, sum(event_count)::bigint, min(first_ms), max(last_ms), max(last_sequence),
          max(largest), of_hour, sum(total), sha256(string_agg(hash, '' order by first_ms)), sum(arrivals)
        from (
          select count(*) as event_count, sum(quantity) as total, min(occurred_ms) as first_ms,
            max(occurred_ms) as last_ms, max(sequence) as last_sequence, max(quantity) as largest,
            sum(sequence + recorded_ms) as arrivals, sha256(string_agg(leaf, '\\x0a' order by leaf)) as hash
          from (
            select occurred_ms, quantity, sequence, recorded_ms,
              int8send(occurred_ms) || key || int8send(quantity) || textsend(source || E'\\x1f' || properties) as leaf
            from usage_rows(of_subject, of_meter, greatest(from_ms, of_hour * 3600000::bigint),
              least(to_ms, (of_hour + 1) * 3600000::bigint), before, wanted, unwanted)
          ) leaves group by occurred_ms / 60000
        ) minutes having count(*) > 0
      $function$;

CREATE OR REPLACE FUNCTION usage_hash_in_parallel(of_subject integer, of_meter integer, hours integer[], s usage_selection)
 RETURNS SETOF usage_hour
 LANGUAGE plpgsql
 STABLE
AS $function$
      begin
        return query select * from usage_hash_share(of_subject, of_meter, hours, s, 1) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 2) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 3) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 4) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 5) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 6) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 7) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 8);
      end $function$;

CREATE OR REPLACE FUNCTION usage_hash_share(of_subject integer, of_meter integer, hours integer[], s usage_selection, share integer)
 RETURNS SETOF usage_hour
 LANGUAGE plpgsql
 STABLE PARALLEL SAFE COST 1e+08 ROWS 100
AS $function$
      begin
        return query select h.* from generate_series(share, cardinality(hours), 8) as i,
          usage_hash_hour(of_subject, of_meter, hours[i], s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) h;
      end $function$;

CREATE OR REPLACE FUNCTION usage_latest(s usage_selection)
 RETURNS bigint
 LANGUAGE plpgsql
 STABLE
 SET enable_sort TO 'off'
AS $function$
      declare
        meter integer := usage_meter_id(s.meter);
        subject_ids integer[] := usage_subjects_in(s);
      begin
        return (
          select last.quantity from unnest(subject_ids) as id, lateral (
            select * from usage_rows(id, meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l
            where (l.occurred_ms, l.key) not in (select * from usage_voided(subject_ids, meter, s))
            order by l.occurred_ms desc, l.key desc limit 1) last
          order by last.occurred_ms desc, last.key desc limit 1);
      end $function$;

CREATE OR REPLACE FUNCTION usage_lock_subjects(names text[], OUT ids integer[], OUT has_cutoffs boolean)
 RETURNS record
 LANGUAGE plpgsql
 SET enable_seqscan TO 'off'
 SET enable_bitmapscan TO 'off'
 SET enable_hashjoin TO 'off'
 SET enable_mergejoin TO 'off'
 SET jit TO 'off'
 SET plan_cache_mode TO 'force_generic_plan'
AS $function$
      declare
        hashes bytea[] := array(select usage_subject_hash(name) from unnest(names) as name);
      begin
        -- A restore makes indexes and triggers last. A write before then could count twice, or miss its rollup.
        if to_regclass('usage_log_key') is null or not exists (
          select from pg_trigger where tgrelid = 'usage_log'::regclass and tgname = 'usage_log_roll_up') then
          raise exception 'it is being restored' using errcode = 'cannot_connect_now';
        end if;

        ids := array(select (select id from usage_subject where hash = n.hash) from unnest(hashes) as n(hash));
        if array_position(ids, null) is not null then
          insert into usage_subject (hash, name)
          select hash, name from unnest(ids, hashes, names) as n(id, hash, name) where id is null order by hash
          on conflict do nothing;
          ids := array(select coalesce(n.id, (select id from usage_subject where hash = n.hash))
            from unnest(ids, hashes) as n(id, hash));
        end if;

        select bool_or(erased_ms is not null or cleared_before_ms is not null) into has_cutoffs
        from (select erased_ms, cleared_before_ms from usage_subject where id = any (ids) order by id for no key update) s;
      end $function$;

CREATE OR REPLACE FUNCTION usage_mark_late(ids integer[], firsts bigint[], lasts bigint[], appended bigint)
 RETURNS void
 LANGUAGE plpgsql
 SET enable_seqscan TO 'off'
 SET enable_bitmapscan TO 'off'
 SET enable_hashjoin TO 'off'
 SET enable_mergejoin TO 'off'
 SET jit TO 'off'
 SET plan_cache_mode TO 'force_generic_plan'
AS $function$
      declare
        now_ms bigint := usage_now();
      begin
        update usage_period p set late_sequence = appended
        from unnest(ids, firsts, lasts) as t(subject_id, first_ms, last_ms)
        -- The subtraction keeps the planner off the index of all periods by their start.
        where p.subject_id = t.subject_id and p.to_ms > t.first_ms and t.last_ms - p.from_ms >= 0
          and (p.to_ms <= now_ms or p.closed_ms is not null or p.is_last) and not p.erased;
      end $function$;

create type usage_measurement as (event_count bigint, total numeric, first_ms bigint, last_ms bigint, last_sequence bigint, arrivals numeric, root bytea, hours bytea, fresh usage_hour[], behind boolean, any_moved boolean);

CREATE OR REPLACE FUNCTION usage_measure(selections json, from_rows boolean)
 RETURNS SETOF usage_measurement
 LANGUAGE plpgsql
 SET enable_seqscan TO 'off'
 SET enable_bitmapscan TO 'off'
 SET enable_hashjoin TO 'off'
 SET enable_mergejoin TO 'off'
 SET jit TO 'off'
 SET plan_cache_mode TO 'force_generic_plan'
AS $function$
      declare
        asked record;
        m usage_measurement;
        fresh usage_hour[] := '{}';
        one usage_hour;
        behind boolean := exists (select from usage_inbox);
        any_moved boolean := exists (select from usage_home where sink <> 'postgres');
      begin
        -- The usual answer, a sum of hours that are all hashed, comes from this one statement for the whole list.
        -- usage_measure_subject would give the same, at the cost of two more calls for each.
        for asked in
          select given as selection, plain_sum and complete as is_cached, measurement
          from json_populate_recordset(null::usage_selection, selections) given, lateral (
            select not from_rows and given.subject is not null and given.aggregation = 'sum'
              and given.wanted is null and given.unwanted is null as plain_sum) kind, lateral (
            select coalesce(bool_and(hash is not null and first_ms >= given.from_ms and last_ms < given.to_ms
                and last_sequence < given.before), true) as complete,
              (sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
                sha256(coalesce(string_agg(hash, ''), '')), string_agg(int4send(hour) || hash, '') filter (where given.with_hours),
                null, behind, any_moved)::usage_measurement as measurement
            from (
              select * from usage_hour
              where subject_id = (select id from usage_subject j where j.hash = usage_subject_hash(given.subject))
                and meter_id = (select id from usage_meter where name = given.meter collate "C")
                and hour between (given.from_ms / 3600000)::integer and ((given.to_ms - 1) / 3600000)::integer
                and plain_sum order by hour) h) cached
        loop
          if asked.is_cached then
            return next asked.measurement;
            continue;
          end if;
          m := usage_measure_selection(asked.selection, from_rows);
          foreach one in array coalesce(m.fresh, '{}') loop
            fresh := array_append(fresh, one);
          end loop;
          m.fresh := null;
          m.behind := behind;
          m.any_moved := any_moved;
          return next m;
        end loop;
        -- Last, so that the row locks are held for a moment only.
        if cardinality(fresh) > 0 then perform usage_cache_hashes(fresh); end if;
      end $function$;

CREATE OR REPLACE FUNCTION usage_measure_selection(s usage_selection, from_rows boolean)
 RETURNS usage_measurement
 LANGUAGE plpgsql
 STABLE
AS $function$
      declare
        meter integer;
        subject integer;
        m usage_measurement;
      begin
        select (select id from usage_meter where name = s.meter collate "C"),
          (select id from usage_subject where hash = usage_subject_hash(s.subject)) into meter, subject;
        if s.subject is not null then
          m := usage_measure_subject(subject, meter, s, from_rows);
        else
          with subjects as (
            select j.name, one.*
            from unnest(case when from_rows then array(select id from usage_subject) else usage_subjects_in(s) end) as found(id)
            join usage_subject j using (id), usage_measure_subject(j.id, meter, s, from_rows) one
            where one.event_count > 0
          )
          select sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
            sha256(coalesce(string_agg(convert_to(name, 'UTF8') || '\\x1f'::bytea || root, '' order by name), '')),
            null, array(select f from subjects, unnest(fresh) f limit 10000)
          into m from subjects;
        end if;
        if s.aggregation = 'latest' then
          m.total := usage_latest(s);
        elsif s.aggregation <> 'sum' then
          select total into m.total from usage_cells(s, array[s.from_ms, s.to_ms], false, '{}');
        end if;
        return m;
      end $function$;

CREATE OR REPLACE FUNCTION usage_measure_subject(of_subject integer, of_meter integer, s usage_selection, from_rows boolean)
 RETURNS usage_measurement
 LANGUAGE plpgsql
 STABLE
AS $function$
      declare
        first_hour integer := s.from_ms / 3600000;
        last_hour integer := (s.to_ms - 1) / 3600000;
        from_ms bigint := s.from_ms;
        to_ms bigint := s.to_ms;
        unfiltered boolean := s.wanted is null and s.unwanted is null;
        with_hours boolean := s.with_hours;
        m usage_measurement;
      begin
        with rollups as (
          select *, unfiltered and first_ms >= from_ms and last_ms < to_ms and last_sequence < s.before as whole from usage_hour
          where not from_rows and subject_id = of_subject and meter_id = of_meter and hour between first_hour and last_hour
        ), to_hash as (
          select hour, whole, event_count as size from rollups where hash is null or not whole
          union all
          select hour, false, 500 from usage_logged_hours(of_subject, of_meter, from_ms, to_ms) as hour where from_rows
        ), job as (
          -- Starting workers takes a few milliseconds. Without rollups, the number of events is a guess.
          select count(*) > 1 and sum(size) > 30000 as is_large from to_hash
        ), measured as (
          select hour, event_count, total, first_ms, last_ms, last_sequence, arrivals, hash, null::usage_hour as fresh
          from rollups where hash is not null and whole
          union all
          select h.hour, event_count, total, first_ms, last_ms, last_sequence, arrivals, hash, case when whole then h end
          from to_hash t, usage_hash_hour(of_subject, of_meter, t.hour, from_ms, to_ms, s.before, s.wanted, s.unwanted) h
          where not (select is_large from job)
          union all
          select hour, event_count, total, first_ms, last_ms, last_sequence, arrivals, hash, case when unfiltered and not from_rows then h end
          from usage_hash_in_parallel(of_subject, of_meter, array(select hour from to_hash), s) h
          where (select is_large from job)
          order by hour
        )
        select sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
          sha256(coalesce(string_agg(hash, ''), '')), string_agg(int4send(hour) || hash, '') filter (where with_hours),
          array_agg(fresh) filter (where (fresh).hash is not null)
        into m from measured;
        return m;
      end $function$;

CREATE OR REPLACE FUNCTION usage_page(s usage_selection, after_ms bigint, after_key bytea, wanted_rows integer)
 RETURNS SETOF usage_log
 LANGUAGE plpgsql
 STABLE
 SET enable_seqscan TO 'off'
 SET enable_bitmapscan TO 'off'
 SET enable_hashjoin TO 'off'
 SET enable_mergejoin TO 'off'
 SET jit TO 'off'
 SET plan_cache_mode TO 'force_generic_plan'
 SET enable_sort TO 'off'
AS $function$
      declare
        meter integer := usage_meter_id(s.meter);
        subject integer := usage_subject_id(s.subject);
        slice_from bigint := greatest(s.from_ms, after_ms);
        slice_to bigint;
        next_hour integer;
        active record;
        widen numeric := 1.5;
        found_rows integer;
      begin
        if s.subject is not null then
          return query select * from usage_rows(subject, meter, slice_from, s.to_ms, s.before, s.wanted, s.unwanted) l
            where l.occurred_ms > after_ms or l.key > after_key order by l.occurred_ms, l.key limit wanted_rows;
          return;
        end if;

        while wanted_rows > 0 and slice_from < s.to_ms loop
          select min(hour) into next_hour from usage_meter_hours(meter)
          where hour >= (slice_from / 3600000)::integer;
          exit when next_hour is null;
          select min(first_ms) as first_ms, max(last_ms) as last_ms, sum(event_count) as event_count into active
          from usage_meter_hours(meter) where hour = next_hour;

          slice_from := greatest(slice_from, active.first_ms);
          slice_to := least(s.to_ms, (next_hour + 1) * 3600000::bigint,
            slice_from + ceil((active.last_ms - active.first_ms + 1) * widen * wanted_rows / active.event_count));
          if slice_to > active.last_ms then slice_to := least(s.to_ms, (next_hour + 1) * 3600000::bigint); end if;
          return query
            select l.* from usage_meter_hours(meter) h, lateral (
              select * from usage_rows(h.subject_id, meter, slice_from, slice_to, s.before, s.wanted, s.unwanted) r
              where r.occurred_ms > after_ms or r.key > after_key order by r.occurred_ms, r.key limit wanted_rows) l
            where h.hour = next_hour and h.last_ms >= slice_from and h.first_ms < slice_to
            order by l.occurred_ms, l.key limit wanted_rows;
          get diagnostics found_rows = row_count;
          wanted_rows := wanted_rows - found_rows;
          slice_from := slice_to;
          widen := least(widen * 4, 1e12);
        end loop;
      end $function$;

CREATE OR REPLACE FUNCTION usage_quota_facts(subjects text[], meters text[], locking boolean)
 RETURNS TABLE(now_ms bigint, subject_id integer, next_period_ms bigint, period json, counters text, reserved numeric, has_cutoffs boolean)
 LANGUAGE plpgsql
 SET enable_seqscan TO 'off'
 SET enable_bitmapscan TO 'off'
 SET enable_hashjoin TO 'off'
 SET enable_mergejoin TO 'off'
 SET jit TO 'off'
 SET plan_cache_mode TO 'force_generic_plan'
AS $function$
      #variable_conflict use_column
      declare
        ids integer[];
        instant bigint;
        locked record;
        any_cutoff boolean;
        meter_names text[];
        meter_ids integer[];
      begin
        if locking then
          locked := usage_lock_subjects(subjects);
          ids := locked.ids;
          any_cutoff := locked.has_cutoffs;
        end if;
        instant := usage_now();
        select array_agg(name), array_agg(id) into meter_names, meter_ids from usage_meter where name = any (meters collate "C");
        -- Each "exists" runs once, and spares a look-up for each subject where that feature is not in use.
        return query
          select instant, a.subject_id,
            case when exists (select from usage_subscription) then
              (select next_ms from usage_subscription where subject_id = a.subject_id) end,
            case when exists (select from usage_period) then (select json_build_object('to', to_ms, 'quotaFrom', quota_from_ms, 'quotaTo', quota_to_ms, 'choice', choice,
                'quotas', terms -> 'quotas')
             from usage_period where subject_id = a.subject_id and instant - from_ms >= 0 and not erased
             order by to_ms desc limit 1) end,
            -- Joined by hand: json_build_object looks up the type of each value, which took a tenth of a decision.
            (select '[' || string_agg(concat('{"per":"', per, '","from":', from_ms, ',"to":', to_ms, ',"corrected":',
                corrected, ',"granted":', granted, ',"announced":',
                case when announced = '{}' then '[]' else to_json(announced) end, ',"used":', used + case when exists (select from usage_inbox) then (
                  select coalesce(sum(usage_inbox_quantity(i.quantity)), 0) from usage_inbox i
                  where hashtext(i.subject) = hashtext(a.subject) and i.subject = a.subject and i.meter = a.meter
                    and i.occurred_ms >= c.from_ms and i.occurred_ms < c.to_ms) else 0 end, '}'), ',') || ']'
             from usage_counter c where meter_id = a.meter_id and subject_id = a.subject_id and to_ms > instant),
            case when exists (select from usage_reservation) then (select coalesce(sum(quantity), 0) from usage_reservation
             where subject_id = a.subject_id and meter_id = a.meter_id and expires_ms > instant and settled_ms is null)
            else 0 end,
            any_cutoff
          from (
            select subject, meter, coalesce(ids[position], usage_subject_id(subject)) as subject_id,
              meter_ids[array_position(meter_names, meter collate "C")] as meter_id
            from unnest(subjects, meters) with ordinality as asked(subject, meter, position) offset 0
          ) a;
      end $function$;

CREATE OR REPLACE FUNCTION usage_refuse_change()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
      declare
        is_empty boolean;
      begin
        if tg_op = 'DELETE' and tg_table_name = 'usage_log' then
          if current_setting('medusa_usage.erasing', true) = old.subject_id::text then return old; end if;
        elsif tg_op = 'TRUNCATE' then
          execute format('select not exists (select from %s)', tg_relid::regclass) into is_empty;
          if is_empty or current_setting('medusa_usage.allow_truncate', true) = 'on' then return null; end if;
          raise exception '% is append-only: TRUNCATE is refused', tg_table_name
            using hint = 'In a test database, set medusa_usage.allow_truncate = on.';
        end if;
        raise exception '% is append-only: % is refused', tg_table_name, tg_op
          using hint = 'Answer a wrong event with correct(), and remove a subject with eraseSubject().';
      end $function$;
CREATE OR REPLACE TRIGGER usage_log_append_only BEFORE DELETE OR UPDATE ON usage_log FOR EACH ROW EXECUTE FUNCTION usage_refuse_change();
CREATE OR REPLACE TRIGGER usage_log_no_truncate BEFORE TRUNCATE ON usage_log FOR EACH STATEMENT EXECUTE FUNCTION usage_refuse_change();
CREATE OR REPLACE TRIGGER usage_result_append_only BEFORE DELETE OR UPDATE ON usage_result FOR EACH ROW EXECUTE FUNCTION usage_refuse_change();
CREATE OR REPLACE TRIGGER usage_result_no_truncate BEFORE TRUNCATE ON usage_result FOR EACH STATEMENT EXECUTE FUNCTION usage_refuse_change();
CREATE OR REPLACE TRIGGER usage_sink_commit_no_truncate BEFORE TRUNCATE ON usage_sink_commit FOR EACH STATEMENT EXECUTE FUNCTION usage_refuse_change();

CREATE OR REPLACE FUNCTION usage_refuse_moved()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
      declare
        moved usage_home;
      begin
        perform pg_advisory_xact_lock_shared(usage_homes_lock());
        if current_setting('medusa_usage.routed', true) = 'on' then return null; end if;
        for moved in select * from usage_home where sink <> 'postgres' or target is not null loop
          if exists (select from appended where meter_id = (select usage_meter_id(moved.meter))) then
            raise exception 'the meter "%" is moving or has moved to the sink "%"',
              moved.meter, coalesce(moved.target, moved.sink) using errcode = 'serialization_failure';
          end if;
        end loop;
        return null;
      end $function$;
CREATE OR REPLACE TRIGGER usage_log_refuse_moved AFTER INSERT ON usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION usage_refuse_moved();

CREATE OR REPLACE FUNCTION usage_roll_up()
 RETURNS trigger
 LANGUAGE plpgsql
 SET enable_seqscan TO 'off'
 SET enable_bitmapscan TO 'off'
 SET enable_hashjoin TO 'off'
 SET enable_mergejoin TO 'off'
 SET jit TO 'off'
 SET plan_cache_mode TO 'force_generic_plan'
AS $function$
      declare
        touched record;
      begin
        with hours as (
          select subject_id, meter_id, (occurred_ms / 3600000)::integer as hour, count(*) as event_count,
            sum(quantity) as total, min(occurred_ms) as first_ms, max(occurred_ms) as last_ms,
            max(sequence) as last_sequence, max(quantity) as largest
          from appended group by 1, 2, 3
        ), raised as (
          insert into usage_hour as h (subject_id, meter_id, hour, event_count, total, first_ms, last_ms, last_sequence, largest)
          select * from hours
          on conflict (subject_id, meter_id, hour) do update set
            event_count = h.event_count + excluded.event_count,
            total = h.total + excluded.total,
            first_ms = least(h.first_ms, excluded.first_ms),
            last_ms = greatest(h.last_ms, excluded.last_ms),
            last_sequence = greatest(h.last_sequence, excluded.last_sequence),
            largest = greatest(h.largest, excluded.largest),
            hash = null
        )
        select array_agg(subject_id) as ids, array_agg(first_ms) as firsts, array_agg(last_ms) as lasts,
          max(last_sequence) as sequence, exists (select from usage_period) as any_period
        into touched from hours;
        if touched.any_period then
          perform usage_mark_late(touched.ids, touched.firsts, touched.lasts, touched.sequence);
        end if;
        return null;
      end $function$;
CREATE OR REPLACE TRIGGER usage_log_roll_up AFTER INSERT ON usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION usage_roll_up();

CREATE OR REPLACE FUNCTION usage_subjects_in(s usage_selection)
 RETURNS integer[]
 LANGUAGE plpgsql
 STABLE
AS $function$
      declare
        meter integer := usage_meter_id(s.meter);
      begin
        if s.subject is not null then return array[usage_subject_id(s.subject)]; end if;
        return array(select distinct subject_id from usage_meter_hours(meter)
          where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer);
      end $function$;

CREATE OR REPLACE FUNCTION usage_voided(subject_ids integer[], of_meter integer, s usage_selection)
 RETURNS TABLE(occurred_ms bigint, key bytea)
 LANGUAGE sql
 STABLE
AS $function$
        select l.occurred_ms, v.key
        from unnest(subject_ids) as subject_id,
          usage_rows(subject_id, of_meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l,
          jsonb_extract_path(l.properties::jsonb, 'correction_of') as named,
          unnest(array[l.key, decode(substring(named #>> '{}' from '^uev_([0-9a-f]{64})$'), 'hex')]) as v(key)
        where strpos(l.properties, '"correction_of":') > 0 and named is not null and v.key is not null
      $function$;

set local check_function_bodies to default;
`)
  }
}
