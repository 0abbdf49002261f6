-- A page of one subject's events, newest first, from just before the given instant and key.
create function usage_page_back(s usage_selection, before_ms bigint, before_key bytea, wanted_rows integer)
returns setof usage_log language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
  meter integer := usage_meter_id(s.meter);
  subject integer := usage_subject_id(s.subject);
begin
  return query
    select * from usage_rows(subject, meter, s.from_ms, least(s.to_ms, before_ms + 1), s.before, s.wanted, s.unwanted) l
    where l.occurred_ms < before_ms or l.key < before_key
    order by l.occurred_ms desc, l.key desc limit wanted_rows;
end $$;
