-- Adds appended events to the quota counters whose windows they fall in.
create function usage_raise_counters() returns trigger language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  counted integer[];
begin
  counted := array(select meter_id from (select distinct meter_id from appended where exists (select from usage_counter)) a
    where exists (select from usage_counter c where c.meter_id = a.meter_id offset 0));
  if cardinality(counted) = 0 then return null; end if;

  update usage_counter c set used = c.used + raised.used, corrected = c.corrected + raised.corrected
  from (
    select w.row_id, sum(greatest(quantity, 0)) as used, sum(greatest(-quantity, 0)) as corrected
    from appended a, lateral (
      select ctid as row_id from usage_counter
      where meter_id = a.meter_id and subject_id = a.subject_id and to_ms > a.occurred_ms
        and from_ms <= a.occurred_ms offset 0) w
    where a.meter_id = any (counted) group by 1
  ) raised
  where c.ctid = raised.row_id;
  return null;
end $$;

create trigger usage_log_raise_counters after insert on usage_log
  referencing new table as appended execute function usage_raise_counters();
