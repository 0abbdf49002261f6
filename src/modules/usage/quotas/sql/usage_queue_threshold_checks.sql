-- Notes whose thresholds to check, in the transaction that appends their events, so that no stop can lose a check.
create function usage_queue_threshold_checks() returns trigger language plpgsql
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
