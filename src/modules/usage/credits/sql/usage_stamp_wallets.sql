-- Tells every process that these subjects' balances have changed. A decision raises its own notices.
create function usage_stamp_wallets() returns trigger language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  if exists (select from usage_wallet) then
    update usage_wallet set stamp = pg_current_xact_id(),
      unreviewed = unreviewed or current_setting('medusa_usage.checks_thresholds', true) is distinct from 'on'
    where subject_id = any (array(select distinct subject_id from appended));
  end if;
  return null;
end $$;

create trigger usage_log_stamp_wallets after insert on usage_log
  referencing new table as appended execute function usage_stamp_wallets();
