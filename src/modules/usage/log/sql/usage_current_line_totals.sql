-- A window's line totals as of now: the cached row as it is, or with the events since added to it, or worked out anew.
-- It is stable, so the caches and the log are read in one snapshot. A subject's appends commit in the order of their
-- sequence numbers, so that snapshot holds every event up to the last one.
create function usage_current_line_totals(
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
