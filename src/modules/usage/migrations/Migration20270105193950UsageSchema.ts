// Written by `npm run sql` from the .sql files beside each feature. Change those, and run it again.
import { Migration } from "@medusajs/framework/mikro-orm/migrations"

export class Migration20270105193950UsageSchema extends Migration {
  override up(): void {
    this.addSql(`
set local check_function_bodies = off;

-- Installs the two guards that stop a process without the right provider from writing or reading a moved meter.
-- A database needs them only once it has an external sink. Creating the trigger waits for the appends under way, so
-- every append that commits later has passed through it.
create or replace function usage_install_routing() returns void language plpgsql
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

-- A process with no provider asks this in each read of the log. With Postgres alone, the planner folds it away.
create or replace function usage_may_read(meters text[]) returns boolean language sql stable as $$ select true $$;

-- In a database that has had an external sink, this replaces it with a real check.
select usage_install_routing() where exists (select from usage_home);

-- Fails if one of the meters (with null, any meter) has left Postgres, where only an outdated copy of it remains.
create or replace function usage_refuse_moved_read(meters text[]) returns boolean language plpgsql stable as $$
declare
  moved_to text := (select min(sink) from usage_home where sink <> 'postgres' and (meters is null or meter = any (meters)));
begin
  if moved_to is null then return true; end if;
  raise exception 'A meter has moved to the sink "%", which this process''s providers lack.', moved_to
    using errcode = 'serialization_failure';
end $$;

set local check_function_bodies to default;
`)
  }

  override down(): void {
    this.addSql(`
set local check_function_bodies = off;

drop function usage_refuse_moved_read;
drop function usage_may_read;
drop function usage_install_routing;

set local check_function_bodies to default;
`)
  }
}
