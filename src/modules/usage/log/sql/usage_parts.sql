-- The selected events, in parts that each lie in one bucket and agree in the properties `names`, which must include
-- those that the selection filters by. An hour comes from a cache where one can answer, and otherwise from its events.
create function usage_parts(of_subject integer, of_meter integer, s usage_selection, edges bigint[], names text[])
returns table (bucket integer, subject_id integer, properties text, total numeric, event_count bigint, largest bigint)
language sql stable as $$
  with hours as (
    select h.*, p.combinations, p.totals, p.event_counts, case when s.aggregation = 'max' then p.largest end as largests
    from (
      select subject_id, hour, total, largest, event_count, last_sequence, width_bucket(first_ms, edges) as bucket,
        first_ms >= s.from_ms and last_ms < s.to_ms and last_sequence < s.before
          and width_bucket(first_ms, edges) = width_bucket(last_ms, edges) as whole
      from (select * from usage_hour where subject_id = of_subject and meter_id = of_meter
            union all
            select * from usage_meter_hours(of_meter) where s.subject is null) h
      where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer
    ) h left join lateral (
      select * from usage_property_hour p
      where h.whole and cardinality(usage_parts.names) > 0 and h.event_count >= usage_worth_caching()
        and (p.subject_id, p.meter_id, p.hour) = (h.subject_id, of_meter, h.hour) and p.names @> usage_parts.names collate "C"
        and (p.event_count, p.last_sequence) = (h.event_count, h.last_sequence) and p.combinations is not null
      order by cardinality(p.names) limit 1) p on true
  ), cached as (
    select bucket, subject_id, properties, sum(total), sum(event_count)::bigint, max(largest)
    from (select bucket, subject_id, unnest(combinations) as properties, unnest(totals) as total,
            unnest(event_counts) as event_count, unnest(largests) as largest from hours) cells
    group by 1, 2, 3
  )
  select bucket, subject_id, '', total, event_count, largest from hours where whole and cardinality(names) = 0
  union all
  select * from cached
  where (s.wanted is null or properties::jsonb @> s.wanted) and (properties::jsonb @> any (s.unwanted)) is not true
  union all
  select width_bucket(l.occurred_ms, edges), h.subject_id, l.properties, l.quantity, 1, l.quantity
  from hours h, usage_rows(h.subject_id, of_meter, greatest(s.from_ms, h.hour * 3600000::bigint),
    least(s.to_ms, (h.hour + 1) * 3600000::bigint), s.before, s.wanted, s.unwanted) l
  where not h.whole or (cardinality(names) > 0 and h.combinations is null)
$$;
