// Written by `npm run sql` from the .sql files beside each feature. Change those, and run it again.
import { Migration } from "@medusajs/framework/mikro-orm/migrations"

export class Migration20270105193950UsageSchema extends Migration {
  override up(): void {
    this.addSql(`
set local check_function_bodies = off;

-- The subjects that somebody is about to lock for a long time. A row means nothing without its advisory lock.
create table usage_long_lock (subject_id integer primary key);

alter table usage_period
  -- Its share, and the other inputs that do not come from the log. Null means the rules of version 1.
  add column inputs json,
  -- Usage from here until its start counts toward its prices, so a late event there changes its bill.
  add column prior_from_ms bigint,
  add column trial boolean not null default false;
create index usage_period_open on usage_period (subject_id, to_ms) where closed_ms is null and choice is not null;

-- What the next periods take over: a trial, a cycle that was cut short, or a year that is paid.
alter table usage_subscription add column carried json not null default '{}';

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

-- Tells the billing job which ended periods these stretches of locked subjects' time fall in, or count toward.
create or replace function usage_mark_late(ids integer[], firsts bigint[], lasts bigint[], appended bigint) returns void
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  now_ms bigint := usage_now();
begin
  update usage_period p set late_sequence = appended
  from unnest(ids, firsts, lasts) as t(subject_id, first_ms, last_ms)
  -- The subtraction keeps the planner off the index of all periods by their start.
  where p.subject_id = t.subject_id and p.to_ms > t.first_ms and t.last_ms - coalesce(p.prior_from_ms, p.from_ms) >= 0
    and (p.to_ms <= now_ms or p.closed_ms is not null or p.is_last) and not p.erased;
end $$;

-- A process with no provider asks this in each read of the log. With Postgres alone, the planner folds it away.
create or replace function usage_may_read(meters text[]) returns boolean language sql stable as $$ select true $$;

-- In a database that has had an external sink, this replaces it with a real check.
select usage_install_routing() where exists (select from usage_home);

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

-- All that a quota decision needs, from one snapshot: a row is in a counter or in the inbox, never both.
create or replace function usage_quota_facts(subjects text[], meters text[], locking boolean)
returns table (
  now_ms bigint, subject_id integer, next_period_ms bigint, period json, counters text, reserved numeric,
  has_cutoffs boolean
) language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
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
      case when exists (select from usage_period) then (select json_build_object('to', to_ms, 'quotaFrom', quota_from_ms, 'quotaTo', quota_to_ms, 'assignment', choice,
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

set local check_function_bodies to default;
`)
  }

  override down(): void {
    this.addSql(`
set local check_function_bodies = off;

drop function usage_refuse_moved_read;
drop function usage_page_back;
drop function usage_may_read;
drop function usage_install_routing;

alter table usage_subscription drop column carried;

truncate usage_log, usage_result;
drop index usage_period_open;
alter table usage_period drop column inputs, drop column prior_from_ms, drop column trial;

drop table usage_long_lock;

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

set local check_function_bodies to default;
`)
  }
}
