-- The cached totals of these subjects that a read would use and that the log does not bear out. A window's totals are
-- named by its first hour.
create function usage_wrong_totals(subjects text[]) returns table (subject text, meter text, hour integer)
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
begin
  return query
    select given.name, (select name from usage_meter where id = wrong.meter_id), wrong.hour
    from (select name, usage_subject_id(name) as id from unnest(subjects) as name offset 0) given, lateral (
      select p.meter_id, p.hour
      from usage_property_hour p join usage_hour h using (subject_id, meter_id, hour, event_count, last_sequence)
      where p.subject_id = given.id and not exists (
        select from usage_hour_by_property(p.subject_id, p.meter_id, p.hour, p.names) logged where logged = p offset 0)
      union
      select t.meter_id, (t.from_ms / 3600000)::integer
      from usage_line_total t, jsonb_populate_record(null::usage_lines, t.lines) as stored_lines,
        jsonb_populate_record(null::usage_selection,
          jsonb_build_object('from_ms', t.from_ms, 'to_ms', t.to_ms, 'before', t.last_sequence + 1)) s
      where t.subject_id = given.id and exists (
        select from (
         select line::integer, total, event_count from unnest(t.totals, t.event_counts) with ordinality c(total, event_count, line)
         where total <> 0 or event_count <> 0
         union all select * from usage_total_lines_from_rows(t.subject_id, t.meter_id, s, stored_lines)) both_sides
        group by line, total, event_count having count(*) <> 2)
    ) wrong;
end $$;
