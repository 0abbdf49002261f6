-- The hours that have events, by skipping through the log's own index.
create function usage_logged_hours(of_subject integer, of_meter integer, from_ms bigint, to_ms bigint)
returns setof integer language sql stable as $$
  with recursive found(instant) as (
    select min(occurred_ms) from usage_log
    where subject_id = of_subject and meter_id = of_meter and occurred_ms >= from_ms and occurred_ms < to_ms
    union all
    select (select min(occurred_ms) from usage_log where subject_id = of_subject and meter_id = of_meter
            and occurred_ms >= (instant / 3600000 + 1) * 3600000 and occurred_ms < to_ms)
    from found where instant is not null
  )
  select (instant / 3600000)::integer from found where instant is not null
$$;
