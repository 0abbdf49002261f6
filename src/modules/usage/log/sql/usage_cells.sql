-- A breakdown: totals for each time bucket, and optionally for each subject and each value of some properties.
create function usage_cells(s usage_selection, edges bigint[], by_subject boolean, by_properties text[])
returns table (bucket integer, subject_id integer, group_values jsonb, total numeric, event_count bigint)
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
  meter integer := usage_meter_id(s.meter);
  subject integer := usage_subject_id(s.subject);
  subject_ids integer[];
  stands text := 'true';
begin
  if s.aggregation <> 'sum' then
    subject_ids := usage_subjects_in(s);
    if exists (select from usage_voided(subject_ids, meter, s)) then
      stands := '(l.occurred_ms, l.key) not in (select * from usage_voided($1, $2, $3))';
    end if;
  end if;

  if s.aggregation in ('sum', 'max') and stands = 'true' and s.wanted is null and s.unwanted is null
    and cardinality(by_properties) = 0 then
    -- An hour whose events all lie in one bucket is read from its rollup, any other from its rows.
    return query
      with rollups as (
        select subject_id, hour, total, largest, event_count, width_bucket(first_ms, edges) as bucket,
          first_ms >= s.from_ms and last_ms < s.to_ms and last_sequence < s.before
            and width_bucket(first_ms, edges) = width_bucket(last_ms, edges) as whole
        from (select * from usage_hour where subject_id = subject and meter_id = meter
              union all
              select * from usage_meter_hours(meter) where s.subject is null) h
        where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer
      )
      select bucket - 1, case when by_subject then subject_id end, '[]'::jsonb,
        case s.aggregation when 'sum' then sum(total) else max(largest) end, sum(event_count)::bigint
      from (
        select bucket, subject_id, total, largest, event_count from rollups where whole
        union all
        select width_bucket(l.occurred_ms, edges), r.subject_id, l.quantity, l.quantity, 1
        from rollups r, usage_rows(r.subject_id, meter, greatest(s.from_ms, r.hour * 3600000::bigint),
          least(s.to_ms, (r.hour + 1) * 3600000::bigint), s.before, null, null) l
        where not whole
      ) parts group by 1, 2;
    return;
  end if;

  subject_ids := coalesce(subject_ids, usage_subjects_in(s));
  return query execute format(
    $query$
      select %s, %s, jsonb_build_array(%s), coalesce(%s, 0)::numeric, count(*)
      from unnest($1) as id,
        usage_rows(id, $2, ($3).from_ms, ($3).to_ms, ($3).before, ($3).wanted, ($3).unwanted) l
      %s having count(*) > 0
    $query$,
    case when cardinality(edges) > 2 then 'width_bucket(l.occurred_ms, $4) - 1' else '0' end,
    case when by_subject then 'l.subject_id' else 'null::integer' end,
    (select string_agg(format($value$nullif(l.properties, '')::jsonb -> %L$value$, name), ', ')
     from unnest(by_properties) as name),
    format(case s.aggregation
      when 'sum' then 'sum(l.quantity)'
      when 'max' then 'max(l.quantity) filter (where %s)'
      when 'latest' then '(array_agg(l.quantity order by l.occurred_ms desc, l.key desc) filter (where %s))[1]'
      when 'unique' then $count$count(distinct
        nullif((nullif(l.properties, '')::jsonb -> ($3).property)::text, 'null') collate "C") filter (where %s)$count$
    end, stands),
    case when cardinality(edges) > 2 or by_subject or cardinality(by_properties) > 0 then 'group by 1, 2, 3' end
  ) using subject_ids, meter, s, edges;
end $$;
