-- A breakdown: totals for each time bucket, and optionally for each subject, source and value of some properties.
create function usage_cells(
  s usage_selection, edges bigint[], by_subject boolean, by_properties text[], by_source boolean default false
) returns table (bucket integer, subject_id integer, source text, group_values jsonb, total numeric, event_count bigint)
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  meter integer := usage_meter_id(s.meter);
  subject_ids integer[];
  names text[] := by_properties || array(select jsonb_object_keys(f) from unnest(array_prepend(s.wanted, s.unwanted)) f);
  stands text := 'true';
  from_caches boolean;
begin
  if s.aggregation <> 'sum' then
    subject_ids := usage_subjects_in(s);
    if exists (select from usage_voided(subject_ids, meter, s)) then
      stands := '(l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided($1, $2, $3))';
    end if;
  end if;
  from_caches := s.aggregation in ('sum', 'max') and stands = 'true' and not by_source and s.from_rows is not true;
  if not from_caches then subject_ids := coalesce(subject_ids, usage_subjects_in(s)); end if;

  -- The query looks the subject up itself. Given its id, the planner might pick the index of all subjects' hours.
  return query execute format(
    'select %s, %s, %s, jsonb_build_array(%s), %s having count(*) > 0',
    case when cardinality(edges) <= 2 then '0'
      when from_caches then 'l.bucket - 1' else 'width_bucket(l.occurred_ms, $4) - 1' end,
    case when by_subject then 'l.subject_id' else 'null::integer' end,
    case when by_source then 'l.source' else 'null::text' end,
    (select string_agg(format($value$nullif(l.properties, '')::jsonb -> %L$value$, name), ', ')
     from unnest(by_properties) as name),
    concat(
      case when from_caches then format(
        '%s::numeric, sum(l.event_count)::bigint from usage_parts(usage_subject_id(($3).subject), $2, $3, $4, $5) l',
        case s.aggregation when 'sum' then 'sum(l.total)' else 'max(l.largest)' end)
      else format(
        'coalesce(%s, 0)::numeric, count(*) from unnest($1) as id,
          usage_rows(id, $2, ($3).from_ms, ($3).to_ms, ($3).before, ($3).wanted, ($3).unwanted) l',
        format(case s.aggregation
          when 'sum' then 'sum(l.quantity)'
          when 'max' then 'max(l.quantity) filter (where %s)'
          when 'latest' then '(array_agg(l.quantity order by l.occurred_ms desc, l.key desc) filter (where %s))[1]'
          when 'unique' then $count$count(distinct
            nullif((nullif(l.properties, '')::jsonb -> ($3).property)::text, 'null') collate "C") filter (where %s)$count$
        end, stands)) end,
      case when cardinality(edges) > 2 or by_subject or by_source or cardinality(by_properties) > 0
        then ' group by 1, 2, 3, 4' end)
  ) using subject_ids, meter, s, edges, names;
end $$;
