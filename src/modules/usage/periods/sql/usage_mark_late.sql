-- Tells the billing job which ended periods these stretches of locked subjects' time fall in, or count toward.
-- An event on a meter that carries may also set the opening level of any later period.
create function usage_mark_late(ids integer[], meter_ids integer[], firsts bigint[], lasts bigint[], appended bigint)
returns void language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  now_ms bigint := usage_now();
begin
  update usage_period p set late_sequence = appended
  from unnest(ids, meter_ids, firsts, lasts) as t(subject_id, meter_id, first_ms, last_ms)
  -- The subtraction keeps the planner off the index of all periods by their start.
  where p.subject_id = t.subject_id and p.to_ms > t.first_ms
    and (t.last_ms - coalesce(p.prior_from_ms, p.from_ms) >= 0
      or p.terms -> 'meters' -> (select name from usage_meter where id = t.meter_id) ->> 'carry' = 'true')
    and (p.to_ms <= now_ms or p.closed_ms is not null or p.is_last) and not p.erased;
end $$;
