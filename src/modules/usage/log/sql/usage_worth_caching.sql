-- Fewer events than this are read about as quickly as their cached totals would be, so a quiet subject stores none.
create function usage_worth_caching() returns integer language sql immutable as $$ select 50 $$;
