-- What a subject's balance must pay for beyond the log: its open holds, and the rows of metered tables that wait in
-- the inbox. Null if there is nothing.
create function usage_pending_usage(of_subject integer, instant bigint) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  return (
    select json_agg(pending) from (
      select (select name from usage_meter where id = meter_id) as meter, sum(quantity) as quantity, properties,
        period_id as "periodId"
      from usage_reservation where subject_id = of_subject and expires_ms > instant and settled_ms is null
      group by meter_id, properties, period_id
      union all
      select i.meter, coalesce(sum(usage_inbox_quantity(i.quantity)), 0), '', null
      from usage_subject s join usage_inbox i on hashtext(i.subject) = hashtext(s.name) and i.subject = s.name
      where s.id = of_subject and exists (select from usage_inbox) group by i.meter
    ) pending);
end $$;
