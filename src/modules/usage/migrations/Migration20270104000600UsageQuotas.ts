import { Migration } from "@medusajs/framework/mikro-orm/migrations"

const BY_INDEX = `set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off
  set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan`

/** Counters and the trigger that raises them, reservations, grants, and the inbox of metered tables. */
export class Migration20270104000600UsageQuotas extends Migration {
  override up(): void {
    this.addSql(`
      create table usage_counter (
        meter_id integer not null,
        subject_id integer not null,
        to_ms bigint not null,
        from_ms bigint not null,
        per text collate "C" not null,
        used numeric not null,
        corrected numeric not null,
        granted numeric not null,
        -- The thresholds already announced, each as "percent/limit".
        announced text[] not null,
        primary key (meter_id, subject_id, to_ms, from_ms, per)
      ) with (fillfactor = 50);
      -- For pruning. The condition always holds, and keeps the planner from using the index for a decision.
      create index usage_counter_end on usage_counter (to_ms) where subject_id > 0;

      create table usage_reservation (
        id text collate "C" primary key,
        subject_id integer not null,
        meter_id integer not null,
        quantity bigint not null,
        expires_ms bigint not null,
        key text collate "C" unique,
        settled_ms bigint
      );
      create index usage_reservation_held on usage_reservation (subject_id, meter_id, expires_ms)
        where settled_ms is null;
      create index usage_reservation_end on usage_reservation (expires_ms) where subject_id > 0;

      create table usage_grant (
        subject_id integer not null,
        key text collate "C" not null,
        per text not null,
        quantity bigint not null,
        granted_ms bigint not null,
        primary key (subject_id, key)
      );

      -- Written inside the host's transactions, so nothing here may block or fail: no unique key, no foreign
      -- key, no cast, and an index on a hash, which takes a subject of any length.
      create table usage_inbox (
        occurred_ms bigint not null,
        meter text not null,
        subject text,
        quantity text,
        source text not null,
        problem text
      ) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
      create index usage_inbox_subject on usage_inbox (hashtext(subject));

      -- Null for what is not a safe, non-negative whole number.
      create function usage_inbox_quantity(quantity text) returns bigint language sql immutable as $$
        select case when quantity ~ '^[0-9]{1,16}([.]0{1,100}){0,1}$' then
          case when quantity::numeric <= 9007199254740991 then quantity::numeric::bigint end end
      $$;

      create function usage_raise_counters() returns trigger language plpgsql ${BY_INDEX} as $$
      declare
        counted integer[];
      begin
        counted := array(select meter_id from (select distinct meter_id from appended where exists (select from usage_counter)) a
          where exists (select from usage_counter c where c.meter_id = a.meter_id offset 0));
        if cardinality(counted) = 0 then return null; end if;

        update usage_counter c set used = c.used + raised.used, corrected = c.corrected + raised.corrected
        from (
          select w.row_id, sum(greatest(quantity, 0)) as used, sum(greatest(-quantity, 0)) as corrected
          from appended a, lateral (
            select ctid as row_id from usage_counter
            where meter_id = a.meter_id and subject_id = a.subject_id and to_ms > a.occurred_ms
              and from_ms <= a.occurred_ms offset 0) w
          where a.meter_id = any (counted) group by 1
        ) raised
        where c.ctid = raised.row_id;
        return null;
      end $$;

      create trigger usage_log_raise_counters after insert on usage_log
        referencing new table as appended execute function usage_raise_counters();

      -- Under the subject's lock. A window whose end has moved takes over the grants of the one that it continues.
      create function usage_seed_counters(windows json) returns void language plpgsql ${BY_INDEX} as $$
      declare
        w record;
        meter integer;
        earlier usage_counter;
      begin
        perform usage_meter_ids(array(select value ->> 'meter' from json_array_elements(windows)));
        for w in select * from json_to_recordset(windows) as x("subjectId" integer, meter text, per text, "from" bigint, "to" bigint) loop
          -- Where the default isolation is stricter, an append that waited for the lock would not see this
          -- counter. A new version of the subject's row makes it fail, and it is tried again.
          update usage_subject set name = name where id = w."subjectId";
          meter := usage_meter_id(w.meter);
          delete from usage_counter c
          where c.meter_id = meter and c.subject_id = w."subjectId" and c.per = w.per and c.from_ms = w."from"
          returning * into earlier;
          insert into usage_counter
          select meter, w."subjectId", w."to", w."from", w.per, coalesce(sum(greatest(l.quantity, 0)), 0),
            coalesce(sum(greatest(-l.quantity, 0)), 0), coalesce(earlier.granted, 0), coalesce(earlier.announced, '{}')
          from usage_log l
          where l.subject_id = w."subjectId" and l.meter_id = meter and l.occurred_ms >= w."from" and l.occurred_ms < w."to";
        end loop;
      end $$;

      -- All that a quota decision needs, from one snapshot: a row is in a counter or in the inbox, never both.
      create function usage_quota_facts(subjects text[], meters text[], locking boolean)
      returns table (
        now_ms bigint, subject_id integer, next_period_ms bigint, period json, counters text, reserved numeric,
        has_cutoffs boolean
      ) language plpgsql ${BY_INDEX} as $$
      #variable_conflict use_column
      declare
        ids integer[];
        instant bigint;
        locked record;
        any_cutoff boolean;
        meter_names text[];
        meter_ids integer[];
      begin
        if locking then
          locked := usage_lock_subjects(subjects);
          ids := locked.ids;
          any_cutoff := locked.has_cutoffs;
        end if;
        instant := usage_now();
        select array_agg(name), array_agg(id) into meter_names, meter_ids from usage_meter where name = any (meters collate "C");
        -- Each "exists" runs once, and spares a look-up for each subject where that feature is not in use.
        return query
          select instant, a.subject_id,
            case when exists (select from usage_subscription) then
              (select next_ms from usage_subscription where subject_id = a.subject_id) end,
            case when exists (select from usage_period) then (select json_build_object('to', to_ms, 'quotaFrom', quota_from_ms, 'quotaTo', quota_to_ms, 'choice', choice,
                'quotas', terms -> 'quotas')
             from usage_period where subject_id = a.subject_id and instant - from_ms >= 0 and not erased
             order by to_ms desc limit 1) end,
            -- Joined by hand: json_build_object looks up the type of each value, which took a tenth of a decision.
            (select '[' || string_agg(concat('{"per":"', per, '","from":', from_ms, ',"to":', to_ms, ',"corrected":',
                corrected, ',"granted":', granted, ',"announced":',
                case when announced = '{}' then '[]' else to_json(announced) end, ',"used":', used + case when exists (select from usage_inbox) then (
                  select coalesce(sum(usage_inbox_quantity(i.quantity)), 0) from usage_inbox i
                  where hashtext(i.subject) = hashtext(a.subject) and i.subject = a.subject and i.meter = a.meter
                    and i.occurred_ms >= c.from_ms and i.occurred_ms < c.to_ms) else 0 end, '}'), ',') || ']'
             from usage_counter c where meter_id = a.meter_id and subject_id = a.subject_id and to_ms > instant),
            case when exists (select from usage_reservation) then (select coalesce(sum(quantity), 0) from usage_reservation
             where subject_id = a.subject_id and meter_id = a.meter_id and expires_ms > instant and settled_ms is null)
            else 0 end,
            any_cutoff
          from (
            select subject, meter, coalesce(ids[position], usage_subject_id(subject)) as subject_id,
              meter_ids[array_position(meter_names, meter collate "C")] as meter_id
            from unnest(subjects, meters) with ordinality as asked(subject, meter, position) offset 0
          ) a;
      end $$;
    `)
  }

  override down(): void {
    this.addSql(`
      drop trigger usage_log_raise_counters on usage_log;
      drop function usage_quota_facts, usage_seed_counters, usage_raise_counters, usage_inbox_quantity;
      drop table usage_inbox, usage_grant, usage_reservation, usage_counter;
    `)
  }
}
