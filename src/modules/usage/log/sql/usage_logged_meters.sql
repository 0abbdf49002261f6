-- The meters on which a subject has events, by skipping through the log's own index.
create function usage_logged_meters(of_subject integer) returns setof integer language sql stable as $$
  with recursive found(id) as (
    select min(meter_id) from usage_log where subject_id = of_subject
    union all
    select (select min(meter_id) from usage_log where subject_id = of_subject and meter_id > id)
    from found where id is not null
  )
  select id from found where id is not null
$$;
