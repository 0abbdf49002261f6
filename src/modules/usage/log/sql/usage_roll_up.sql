-- Adds appended events to their hourly and daily rows, and marks the ended periods that they fall in.
-- One trigger does all three, so that the batch is scanned once.
create function usage_roll_up() returns trigger language plpgsql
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
