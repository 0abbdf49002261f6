-- One subject's sum and hashes. Stable, so rollups and rows come from the caller's one snapshot.
create function usage_measure_subject(of_subject integer, of_meter integer, s usage_selection, from_rows boolean)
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
