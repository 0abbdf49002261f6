-- Inlined by the planner. Filters hold scalars only, so containment is equality.
create function usage_rows(
  of_subject integer, of_meter integer, from_ms bigint, to_ms bigint, before bigint, wanted jsonb, unwanted jsonb[]
) returns setof usage_log language sql stable as $$
  select * from usage_log l
  where l.subject_id = of_subject and l.meter_id = of_meter and l.occurred_ms >= from_ms and l.occurred_ms < to_ms
    and l.sequence < before
    and (wanted is null or case
      when strpos(l.properties, (select usage_filter_hint(wanted))) = 0 then false
      when (select usage_hint_decides(wanted)) and l.properties not like '_%{%' and strpos(l.properties, E'\\') = 0 then true
      else l.properties::jsonb @> wanted end)
    and (unwanted is null or (nullif(l.properties, '')::jsonb @> any (unwanted)) is not true)
$$;
