import { randomUUID } from "node:crypto"
import { Migration } from "@medusajs/framework/mikro-orm/migrations"

/** The log, its rollup and its guards. Every instant is milliseconds since 1970, as the digest has it. */
export class Migration20270104000100UsageLog extends Migration {
  override up(): void {
    this.addSql(`
      -- A function, not a row, so that it survives a truncate. Journals are matched against it.
      create function usage_installation() returns text language sql immutable as $$ select '${randomUUID()}' $$;

      create function usage_now() returns bigint language sql
        as $$ select floor(extract(epoch from clock_timestamp()) * 1000)::bigint $$;

      create function usage_subject_hash(name text) returns bytea language sql stable
        as $$ select sha256(convert_to(name, 'UTF8')) $$;

      -- The row is the subject's lock. Erasure removes the name and leaves the cutoffs under the hash.
      create table usage_subject (
        id integer generated always as identity primary key,
        hash bytea not null unique,
        name text collate "C",
        erased_ms bigint,
        cleared_ms bigint,
        cleared_before_ms bigint
      );

      -- What tells an erased event when it is sent again. A new key matches one of a million by a chance of 1 in 10^13.
      create table usage_erased_key (
        fingerprint bigint not null,
        subject_id integer not null,
        primary key (subject_id, fingerprint)
      );

      create function usage_fingerprint(key bytea) returns bigint language sql immutable
        as $$ select ('x' || encode(substring(sha256(key), 1, 8), 'hex'))::bit(64)::bigint $$;

      create table usage_meter (
        id integer generated always as identity primary key,
        name text collate "C" not null unique
      );

      create function usage_subject_id(name text) returns integer language plpgsql stable set enable_seqscan = off as $$
      begin
        return (select s.id from usage_subject s where s.hash = usage_subject_hash(usage_subject_id.name));
      end $$;

      create function usage_meter_id(name text) returns integer language plpgsql stable as $$
      begin
        return (select m.id from usage_meter m where m.name = usage_meter_id.name collate "C");
      end $$;

      create sequence usage_sequence;

      -- No foreign keys: they would double the cost of an append, and subjects and meters are never deleted.
      create table usage_log (
        subject_id integer not null,
        meter_id integer not null,
        occurred_ms bigint not null,
        quantity bigint not null,
        sequence bigint not null,
        recorded_ms bigint not null,
        key bytea not null,
        source text not null,
        properties text not null
      );
      create unique index usage_log_key on usage_log (key);
      create index usage_log_time on usage_log (subject_id, meter_id, occurred_ms);
      create index usage_log_corrections on usage_log (subject_id, meter_id, occurred_ms)
        where strpos(properties, '"correction_of":') > 0;

      create table usage_metadata (
        occurred_ms bigint not null,
        subject_id integer not null,
        key bytea not null,
        metadata text not null,
        primary key (subject_id, occurred_ms, key)
      );

      create table usage_hour (
        subject_id integer not null,
        meter_id integer not null,
        event_count bigint not null,
        first_ms bigint not null,
        last_ms bigint not null,
        last_sequence bigint not null,
        largest bigint not null,
        hour integer not null,
        total numeric not null,
        hash bytea,
        -- Valid while the hash is.
        arrivals numeric,
        primary key (subject_id, meter_id, hour)
      ) with (fillfactor = 80);
      -- The condition always holds. It keeps the planner from using this index to read one subject.
      create index usage_hour_meter on usage_hour (meter_id, hour) where subject_id > 0;
      create function usage_meter_hours(of_meter integer) returns setof usage_hour language sql stable
        as $$ select * from usage_hour where meter_id = of_meter and subject_id > 0 $$;
      create index usage_hour_unhashed on usage_hour (hour) where hash is null;

      create table usage_problem (
        id bigint generated always as identity primary key,
        fingerprint text not null unique,
        kind text not null,
        meter text not null,
        subject text,
        reason text not null,
        event json not null,
        found_ms bigint not null default usage_now()
      );
      create index usage_problem_kind on usage_problem (kind, id);

      create table usage_outbox (
        id bigint generated always as identity primary key,
        name text not null,
        data json not null
      );

      create function usage_refuse_change() returns trigger language plpgsql as $$
      declare
        is_empty boolean;
      begin
        if tg_op = 'DELETE' and tg_table_name = 'usage_log' then
          if current_setting('medusa_usage.erasing', true) = old.subject_id::text then return old; end if;
        elsif tg_op = 'TRUNCATE' then
          execute format('select not exists (select from %s)', tg_relid::regclass) into is_empty;
          if is_empty or current_setting('medusa_usage.allow_truncate', true) = 'on' then return null; end if;
          raise exception '% is append-only: TRUNCATE is refused', tg_table_name
            using hint = 'In a test database, set medusa_usage.allow_truncate = on.';
        end if;
        raise exception '% is append-only: % is refused', tg_table_name, tg_op
          using hint = 'Answer a wrong event with correct(), and remove a subject with eraseSubject().';
      end $$;

      create trigger usage_log_append_only before update or delete on usage_log
        for each row execute function usage_refuse_change();
      create trigger usage_log_no_truncate before truncate on usage_log execute function usage_refuse_change();
    `)
  }

  override down(): void {
    this.addSql(`
      -- The guard refuses this while the log holds events, and so the rollback.
      truncate usage_log;
      drop function usage_meter_hours;
      drop table usage_outbox, usage_problem, usage_hour, usage_metadata, usage_log, usage_meter, usage_erased_key,
        usage_subject;
      drop sequence usage_sequence;
      drop function usage_refuse_change, usage_meter_id, usage_subject_id, usage_fingerprint, usage_subject_hash,
        usage_now, usage_installation;
    `)
  }
}
