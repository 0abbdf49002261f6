-- A hash is kept only if its hour is still what was hashed. A row that an append holds is skipped.
create function usage_cache_hashes(fresh usage_hour[]) returns void language plpgsql as $$
begin
  update usage_hour h set hash = f.hash, arrivals = f.arrivals
  from unnest(fresh) f, lateral (
    select subject_id, meter_id, hour from usage_hour
    where (subject_id, meter_id, hour) = (f.subject_id, f.meter_id, f.hour)
      and event_count = f.event_count and last_sequence = f.last_sequence
    for no key update skip locked) unchanged
  where (h.subject_id, h.meter_id, h.hour) = (unchanged.subject_id, unchanged.meter_id, unchanged.hour);
end $$;
