-- Appends share this lock and a change of home takes it alone, so no append straddles one.
create function usage_homes_lock() returns bigint language sql stable
  as $$ select 'usage_home'::regclass::oid::bigint $$;
