-- The advisory lock on a subject's cached totals. Subjects share 128, so that a large batch cannot fill the lock table.
create function usage_cache_lock(of_subject integer) returns bigint language sql stable
  as $$ select ('usage_line_total'::regclass::oid::bigint << 31) + of_subject % 128 $$;
