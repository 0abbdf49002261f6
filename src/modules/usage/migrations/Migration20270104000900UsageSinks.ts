import { Migration } from "@medusajs/framework/mikro-orm/migrations"

/** What Postgres knows of the sinks outside it, and of which sink holds a meter. */
export class Migration20270104000900UsageSinks extends Migration {
  override up(): void {
    this.addSql(`
      -- A meter without a row lives in Postgres.
      create table usage_home (
        meter text collate "C" primary key,
        sink text not null,
        -- Whether an application has started with options that agree.
        adopted boolean not null,
        -- The move under way: where to, its number, and how far it has come.
        target text,
        move bigint,
        position json
      );

      -- Appends share this lock and a change of home takes it alone, so no append straddles one.
      create function usage_homes_lock() returns bigint language sql stable
        as $$ select 'usage_home'::regclass::oid::bigint $$;

      -- Stops a process that does not know of a move, which then keeps its events and tries again.
      create function usage_refuse_moved() returns trigger language plpgsql as $$
      declare
        moved usage_home;
      begin
        perform pg_advisory_xact_lock_shared(usage_homes_lock());
        if current_setting('medusa_usage.routed', true) = 'on' then return null; end if;
        for moved in select * from usage_home where sink <> 'postgres' or target is not null loop
          if exists (select from appended where meter_id = (select usage_meter_id(moved.meter))) then
            raise exception 'the meter "%" is moving or has moved to the sink "%"',
              moved.meter, coalesce(moved.target, moved.sink) using errcode = 'serialization_failure';
          end if;
        end loop;
        return null;
      end $$;

      create trigger usage_log_refuse_moved after insert on usage_log
        referencing new table as appended execute function usage_refuse_moved();

      -- A row in an outside sink counts only if the number of the insert that wrote it is here.
      create table usage_sink_commit (inserts int8range not null);
      create trigger usage_sink_commit_no_truncate before truncate on usage_sink_commit
        execute function usage_refuse_change();
      create sequence usage_sink_insert;

      -- A crash, a failover or a restore can take the sequences back, below numbers that another sink still holds.
      -- Each also empties this table, restarts the server or changes an oid.
      create unlogged table usage_sink_epoch (epoch text not null);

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

      -- Joins the ranges as it goes, so the table holds about one row for each insert that failed.
      create function usage_commit_insert(number bigint) returns void language sql as $$
        with joined as (
          delete from usage_sink_commit where ctid = any (array(
            select ctid from usage_sink_commit where inserts && int8range(number - 1000, number + 1000)
            for update skip locked))
          returning inserts
        )
        insert into usage_sink_commit
        select unnest(range_agg(inserts))
        from (select inserts from joined union all select int8range(number, number + 1)) every_range
      $$;

      create table usage_sink_meter (
        sink text collate "C" not null,
        subject_id integer not null,
        meter_id integer not null,
        primary key (sink, subject_id, meter_id)
      );

      -- Deletions that are repeated for a day. Without before_ms, an erasure.
      create table usage_sink_deletion (
        sink text not null,
        sequence bigint primary key,
        subject text not null,
        before_ms bigint,
        asked_ms bigint not null,
        due_ms bigint not null,
        -- Whether committed rows are still to be removed.
        pending boolean not null
      );
      create index usage_sink_deletion_pending on usage_sink_deletion (subject) where pending;
    `)
  }

  override down(): void {
    this.addSql(`
      -- The guard refuses this while an outside sink holds events, and so the rollback.
      truncate usage_sink_commit;
      drop trigger usage_log_refuse_moved on usage_log;
      drop function usage_commit_insert, usage_enter_epoch, usage_refuse_moved, usage_homes_lock;
      drop table usage_sink_deletion, usage_sink_meter, usage_sink_epoch, usage_sink_commit, usage_home;
      drop sequence usage_sink_insert;
    `)
  }
}
