-- For each selection, the total and the number of events of each of its lines. Selection i is divided by
-- tables[table_numbers[i]], since many subjects share one plan. What it works out is cached for the next call.
create function usage_total_lines(selections json, tables json, table_numbers integer[])
returns table (totals text, event_counts text) language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  all_lines usage_lines[] := array(select l from json_populate_recordset(null::usage_lines, tables) l);
  asked record;
  answer record;
  kept usage_line_total;
begin
  for asked in
    select s, usage_subject_id(s.subject) as subject_id, usage_meter_id(s.meter) as meter_id,
      all_lines[table_numbers[row_number() over ()]] as lines
    from json_populate_recordset(null::usage_selection, selections) s
  loop
    answer := usage_current_line_totals(asked.subject_id, asked.meter_id, asked.s, asked.lines);
    kept := answer.kept;
    if answer.is_new and kept.event_count >= usage_worth_caching()
      and usage_may_cache(kept.subject_id, kept.meter_id, answer.first_ms, kept.last_sequence) then
      kept.stored_day := usage_now() / 86400000;
      update usage_line_total t
      set (event_count, last_sequence, stored_day, totals, event_counts) =
        (kept.event_count, kept.last_sequence, kept.stored_day, kept.totals, kept.event_counts)
      where (t.subject_id, t.meter_id, t.from_ms, t.to_ms, t.lines_hash) =
        (kept.subject_id, kept.meter_id, kept.from_ms, kept.to_ms, kept.lines_hash);
      if not found then
        kept.lines := to_jsonb(asked.lines);
        insert into usage_line_total select kept.* on conflict do nothing;
      end if;
    end if;
    totals := array_to_string(kept.totals, ',');
    event_counts := array_to_string(kept.event_counts, ',');
    return next;
  end loop;
end $$;
