-- Installs the two guards that stop a process without the right provider from writing or reading a moved meter.
-- A database needs them only once it has an external sink. Creating the trigger waits for the appends under way, so
-- every append that commits later has passed through it.
create function usage_install_routing() returns void language plpgsql
security definer set search_path from current set lock_timeout = '3s' as $$
begin
  if exists (select from pg_trigger where tgrelid = 'usage_log'::regclass and tgname = 'usage_log_refuse_moved')
    and (select prosrc like '%usage_refuse_moved_read%' from pg_proc where oid = 'usage_may_read'::regproc) then
    return;
  end if;
  -- The trigger comes first, since its lock on the log makes processes that start together take turns.
  create or replace trigger usage_log_refuse_moved after insert on usage_log
    referencing new table as appended execute function usage_refuse_moved();
  create or replace function usage_may_read(meters text[]) returns boolean language sql stable
    as 'select usage_refuse_moved_read(meters)';
end $$;
