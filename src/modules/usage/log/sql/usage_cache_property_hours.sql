-- Totals by some properties the busy hours that lack such totals, the latest first, until it has read about at_most
-- events. It returns the earliest hour that it has stored, or null when there was none.
create function usage_cache_property_hours(meter text, of_names text[], from_hour integer, to_hour integer, at_most integer)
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
