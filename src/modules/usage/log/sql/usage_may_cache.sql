-- Whether totals that counted this event may be stored now. It never waits. Erasure takes the same lock before it
-- removes a subject's cached totals, so a read that began before the erasure cannot bring them back.
create function usage_may_cache(of_subject integer, of_meter integer, first_ms bigint, last_sequence bigint)
returns boolean language plpgsql set enable_seqscan = off set enable_bitmapscan = off as $$
begin
  if not pg_try_advisory_xact_lock(usage_cache_lock(of_subject)) then return false; end if;
  return exists (select from usage_rows(of_subject, of_meter, first_ms, first_ms + 1, last_sequence + 1, null, null));
end $$;
