import { Migration } from "@medusajs/framework/mikro-orm/migrations"

/** What lets the dashboard show a month of all subjects without reading their hours. */
export class Migration20270104000700UsageOverview extends Migration {
  override up(): void {
    this.addSql(`
      -- A meter's UTC day is the sum of its rows. Each connection raises a row of its own, so none waits for another.
      create table usage_day (
        day integer not null,
        meter_id integer not null,
        writer integer not null,
        event_count bigint not null,
        total numeric not null,
        primary key (day, meter_id, writer)
      ) with (fillfactor = 50);

      create function usage_count_days() returns trigger language plpgsql set jit = off as $$
      declare
        sign integer := case tg_op when 'DELETE' then -1 else 1 end;
      begin
        insert into usage_day as d (day, meter_id, writer, event_count, total)
        select occurred_ms / 86400000, meter_id, pg_backend_pid(), sign * count(*), sign * sum(quantity)
        from changed group by 1, 2
        on conflict (day, meter_id, writer) do update set
          event_count = d.event_count + excluded.event_count, total = d.total + excluded.total;
        return null;
      end $$;

      create trigger usage_log_raise_days after insert on usage_log
        referencing new table as changed execute function usage_count_days();
      create trigger usage_log_lower_days after delete on usage_log
        referencing old table as changed execute function usage_count_days();

      -- A month's figures that take a pass over its subjects. The document knows them by id, never by name.
      create table usage_survey (
        month_ms bigint primary key,
        busy_until_ms bigint not null,
        ended_ms bigint not null default 0,
        took_ms bigint not null default 0,
        document json
      );

      -- Or a list of closed periods would first walk past every running one.
      create index usage_period_closed on usage_period (from_ms, id) where closed_ms is not null;
    `)
  }

  override down(): void {
    this.addSql(`
      drop function usage_count_days cascade;
      drop index usage_period_closed;
      drop table usage_survey, usage_day;
    `)
  }
}
