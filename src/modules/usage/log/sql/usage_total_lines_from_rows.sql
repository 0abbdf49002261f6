-- The total of each line that has events, by any aggregation, from one pass over the log and no cache.
create function usage_total_lines_from_rows(of_subject integer, of_meter integer, s usage_selection, lines usage_lines)
returns table (line integer, total numeric, event_count bigint) language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
begin
  return query
    with voided as (
      select line, v.occurred_ms, v.key
      from usage_voided(array[of_subject], of_meter, s) v, usage_line_of(v.properties, v.occurred_ms, lines)
      where lines.aggregation <> 'sum'
    )
    select line, coalesce(case lines.aggregation
        when 'sum' then sum(quantity)
        when 'max' then max(quantity) filter (where stands)
        when 'latest' then (array_agg(quantity order by occurred_ms desc, key desc)
          filter (where stands and lines.aggregation = 'latest'))[1]
        when 'unique' then count(distinct value collate "C") filter (where stands and value is not null) end, 0),
      count(*)
    from (
      select line, occurred_ms, key, quantity, (line, occurred_ms, key) not in (select * from voided) as stands,
        case when lines.aggregation = 'unique' then nullif((nullif(properties, '')::jsonb -> lines.property)::text, 'null') end as value
      from usage_rows(of_subject, of_meter, s.from_ms, s.to_ms, s.before, null, null) l,
        usage_line_of(l.properties, l.occurred_ms, lines)
      where line is not null offset 0
    ) events group by line;
end $$;
