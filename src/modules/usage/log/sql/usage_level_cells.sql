-- What events do to a level, for each subject, group and bucket. Bucket -1 is the last event before the window that
-- no correction has voided. `integral` runs from a bucket's first such event to its last.
create function usage_level_cells(s usage_selection, edges bigint[], by_source boolean, by_properties text[])
returns table (
  subject_id integer, source text, group_values jsonb, bucket integer, event_count bigint, last_sequence bigint,
  first_ms bigint, last_ms bigint, last_key bytea, last_level bigint, peak bigint, integral numeric
) language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
  meter integer := usage_meter_id(s.meter);
  history usage_selection := s;
  subject_ids integer[];
begin
  history.from_ms := 0;
  subject_ids := usage_subjects_in(history);

  if by_source or cardinality(by_properties) > 0 then
    return query
      select distinct on (1, 2, 3) id, case when by_source then l.source end, usage_group_values(l.properties, by_properties),
        -1, 1::bigint, 0::bigint, l.occurred_ms, l.occurred_ms, l.key, l.quantity, l.quantity, 0::numeric
      from unnest(subject_ids) as id, usage_rows(id, meter, 0, s.from_ms, s.before, s.wanted, s.unwanted) l
      where (l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided(subject_ids, meter, history))
      order by 1, 2, 3, l.occurred_ms desc, l.key desc;
  else
    return query
      select id, null, '[]'::jsonb, -1, 1::bigint, 0::bigint, l.occurred_ms, l.occurred_ms, l.key, l.quantity, l.quantity, 0::numeric
      from unnest(subject_ids) as id, usage_opening(id, meter, s) l;
  end if;

  return query
    with placed as (
      select id, case when by_source then l.source end as source, usage_group_values(l.properties, by_properties) as group_values,
        width_bucket(l.occurred_ms, edges) - 1 as bucket, l.occurred_ms, l.key, l.quantity, l.sequence,
        (l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided(subject_ids, meter, s)) as stands
      from unnest(subject_ids) as id, usage_rows(id, meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l
    ), held as (
      select *, lead(occurred_ms) over (partition by id, source, group_values, bucket, stands order by occurred_ms, key) as until_ms
      from placed
    )
    select id, source, group_values, bucket, count(*), max(sequence),
      min(occurred_ms) filter (where stands), max(occurred_ms) filter (where stands),
      (array_agg(key) filter (where stands and until_ms is null))[1], max(quantity) filter (where stands and until_ms is null),
      max(quantity) filter (where stands), coalesce(sum(quantity::numeric * (until_ms - occurred_ms)) filter (where stands), 0)
    from held group by 1, 2, 3, 4;
end $$;
