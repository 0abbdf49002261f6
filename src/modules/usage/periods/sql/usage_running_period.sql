-- The id of the period that a subject is in at an instant, or null.
create function usage_running_period(subject integer, now_ms bigint) returns text
language plpgsql set enable_seqscan = off as $$
begin
  -- The subtraction keeps the planner off the index of all periods by their start.
  return (select id from usage_period
    where subject_id = subject and to_ms > now_ms and now_ms - from_ms >= 0 and not erased order by to_ms limit 1);
end $$;
