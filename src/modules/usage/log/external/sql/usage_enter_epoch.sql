create function usage_enter_epoch() returns void language plpgsql as $$
declare
  relation oid := 'usage_sink_epoch'::regclass;
  this_epoch text := concat_ws(' ', relation, extract(epoch from pg_postmaster_start_time()),
    (select oid from pg_database where datname = current_database()));
  -- The clock's microseconds are ahead of every number that was ever drawn.
  ahead bigint := extract(epoch from clock_timestamp()) * 1e6;
begin
  if exists (select from usage_sink_epoch where epoch = this_epoch) then return; end if;
  perform pg_advisory_xact_lock(relation::bigint);
  if exists (select from usage_sink_epoch where epoch = this_epoch) then return; end if;
  delete from usage_sink_epoch;
  insert into usage_sink_epoch values (this_epoch);
  -- Never back, and never onto numbers that others are drawing meanwhile.
  perform setval(name, ahead) from unnest(array['usage_sink_insert', 'usage_sequence']::regclass[]) as name
  where nextval(name) < ahead - 10000;
end $$;
