// Written by `npm run sql` from the .sql files beside each feature. Change those, and run it again.
import { Migration } from "@medusajs/framework/mikro-orm/migrations"

export class Migration20270105193950UsageSchema extends Migration {
  override up(): void {
    this.addSql(`
set local check_function_bodies = off;

-- Installs the trigger of usage_refuse_moved, which a database needs only once it has an external sink.
-- Creating it waits for the appends under way, so every append that commits later has passed through it.
create or replace function usage_guard_moves() returns void language plpgsql set lock_timeout = '3s' as $$
begin
  if not exists (select from pg_trigger where tgrelid = 'usage_log'::regclass and tgname = 'usage_log_refuse_moved') then
    create or replace trigger usage_log_refuse_moved after insert on usage_log
      referencing new table as appended execute function usage_refuse_moved();
  end if;
end $$;

set local check_function_bodies to default;
`)
  }

  override down(): void {
    this.addSql(`
set local check_function_bodies = off;

drop function usage_guard_moves;

set local check_function_bodies to default;
`)
  }
}
