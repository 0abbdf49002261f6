-- Under the subject's lock. A window whose end has moved takes over the grants of the one that it continues.
create function usage_seed_counters(windows json) returns void language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  w record;
  meter integer;
  earlier usage_counter;
begin
  perform usage_meter_ids(array(select value ->> 'meter' from json_array_elements(windows)));
  for w in select * from json_to_recordset(windows) as x("subjectId" integer, meter text, per text, "from" bigint, "to" bigint) loop
    -- Where the default isolation is stricter, an append that waited for the lock would not see this
    -- counter. A new version of the subject's row makes it fail, and it is tried again.
    update usage_subject set name = name where id = w."subjectId";
    meter := usage_meter_id(w.meter);
    delete from usage_counter c
    where c.meter_id = meter and c.subject_id = w."subjectId" and c.per = w.per and c.from_ms = w."from"
    returning * into earlier;
    insert into usage_counter
    select meter, w."subjectId", w."to", w."from", w.per, coalesce(sum(greatest(l.quantity, 0)), 0),
      coalesce(sum(greatest(-l.quantity, 0)), 0), coalesce(earlier.granted, 0), coalesce(earlier.announced, '{}')
    from usage_log l
    where l.subject_id = w."subjectId" and l.meter_id = meter and l.occurred_ms >= w."from" and l.occurred_ms < w."to";
  end loop;
end $$;
