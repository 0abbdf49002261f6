-- Totals and hashes for the lines of each selection that have events, from the log alone and whatever their number.
-- Selection i is divided by tables[table_numbers[i]]. It is stable, so it reads one snapshot.
create function usage_measure_lines(selections json, tables json, table_numbers integer[])
returns table (
  selection integer, line integer, event_count bigint, total numeric, first_ms bigint, last_ms bigint,
  last_sequence bigint, arrivals numeric, root bytea, hours bytea
) language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set enable_hashagg = off set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
  all_lines usage_lines[] := array(select l from json_populate_recordset(null::usage_lines, tables) l);
  number integer := 0;
  s usage_selection;
  lines usage_lines;
  subject integer;
  meter integer;
  is_large boolean;
  edges bigint[];
begin
  for s in select * from json_populate_recordset(null::usage_selection, selections) loop
    number := number + 1;
    lines := all_lines[table_numbers[number]];
    subject := usage_subject_id(s.subject);
    meter := usage_meter_id(s.meter);
    -- Starting workers takes a few milliseconds. A large window is sorted an hour at a time, which fits in memory.
    is_large := exists (select from usage_log
      where subject_id = subject and meter_id = meter and occurred_ms >= s.from_ms and occurred_ms < s.to_ms offset 5000);
    edges := array[s.from_ms];
    if is_large then
      edges := array(select greatest(s.from_ms, hour * 3600000::bigint) from usage_logged_hours(subject, meter, s.from_ms, s.to_ms) as hour);
    end if;
    edges := edges || s.to_ms;

    return query
      with totals as materialized (
        select * from usage_total_lines_from_rows(subject, meter, s, lines) where lines.aggregation <> 'sum'
      )
      select number, line, sum(event_count)::bigint, coalesce((select t.total from totals t where t.line = h.line), sum(total)),
        min(first_ms), max(last_ms), max(last_sequence), sum(arrivals), sha256(string_agg(hash, '')),
        string_agg(int4send(hour) || hash, '')
      from (
        select * from usage_hash_lines(subject, meter, s.before, lines, edges, 1, 1) where not is_large
        union all
        select * from usage_hash_lines_in_parallel(subject, meter, s.before, lines, edges) where is_large
        order by line, hour
      ) h where line is not null group by line;
  end loop;
end $$;
