-- Totals and digests for a list of selections. With from_rows, no cached hash is used.
create function usage_measure(selections json, from_rows boolean) returns setof usage_measurement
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
