-- What usage_property_hour should hold for an hour. Totals are kept only where they are far smaller than the events,
-- which bounds the cache when a property turns out to be an id.
create function usage_hour_by_property(of_subject integer, of_meter integer, of_hour integer, names text[])
returns setof usage_property_hour language sql stable as $$
  with cells as (
    select usage_values(nullif(properties, '')::json, names) collate "C" as key,
      sum(quantity) as total, count(*) as event_count, max(quantity) as largest, max(sequence) as last_sequence
    from usage_log
    where subject_id = of_subject and meter_id = of_meter
      and occurred_ms >= of_hour * 3600000::bigint and occurred_ms < (of_hour + 1) * 3600000::bigint
    group by 1
  )
  select of_subject, of_meter, of_hour, names, whole.event_count, whole.last_sequence, kept.*
  from (select sum(event_count)::bigint as event_count, max(last_sequence) as last_sequence,
          count(*) <= least(1000, sum(event_count) / 2) and sum(octet_length(key)) <= 65536 as is_small
        from cells having count(*) > 0) whole,
    lateral (
      select array_agg(combination), array_agg(total), array_agg(event_count), array_agg(largest)
      from (select *, (select concat('{', string_agg(concat(to_json(name), ':', value), ','), '}')
                       from unnest(names, string_to_array(key, E'\n')) as p(name, value) where value <> '') as combination
            from cells where whole.is_small order by key) ordered) kept
$$;
