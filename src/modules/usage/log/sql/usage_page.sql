-- The log has no index across subjects, which would slow every append. So all subjects are read a
-- slice of time at once, from those that the rollup shows to be active in it.
create function usage_page(s usage_selection, after_ms bigint, after_key bytea, wanted_rows integer)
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
