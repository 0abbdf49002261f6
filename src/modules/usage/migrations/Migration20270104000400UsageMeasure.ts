import { Migration } from "@medusajs/framework/mikro-orm/migrations"

const BY_INDEX = `set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off
  set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan`

const SHARES = 8

/** Totals and digests. docs/digests.md gives the bytes that are hashed here. */
export class Migration20270104000400UsageMeasure extends Migration {
  override up(): void {
    this.addSql(`
      create type usage_selection as (
        subject text, meter text, from_ms bigint, to_ms bigint, before bigint, wanted jsonb, unwanted jsonb[],
        aggregation text, property text, with_hours boolean
      );

      -- Text that the properties of every match hold. Looking for it spares parsing most of the others.
      create function usage_filter_hint(wanted jsonb) returns text language plpgsql immutable strict as $$
      begin
        return (select to_json(key)::text || ':' || case when jsonb_typeof(value) = 'string' then value::text else '' end
                from jsonb_each(wanted) order by jsonb_typeof(value) = 'string' desc limit 1);
      end $$;

      -- Whether that text alone proves a match, in properties that have neither nested objects nor escapes.
      create function usage_hint_decides(wanted jsonb) returns boolean language plpgsql immutable strict as $$
      begin
        return (select count(*) = 1 and bool_and(jsonb_typeof(value) = 'string' and key !~ '^[],:}]') from jsonb_each(wanted));
      end $$;

      -- Inlined by the planner. Filters hold scalars only, so containment is equality.
      create function usage_rows(
        of_subject integer, of_meter integer, from_ms bigint, to_ms bigint, before bigint, wanted jsonb, unwanted jsonb[]
      ) returns setof usage_log language sql stable as $$
        select * from usage_log l
        where l.subject_id = of_subject and l.meter_id = of_meter and l.occurred_ms >= from_ms and l.occurred_ms < to_ms
          and l.sequence < before
          and (wanted is null or case
            when strpos(l.properties, (select usage_filter_hint(wanted))) = 0 then false
            when (select usage_hint_decides(wanted)) and l.properties not like '_%{%' and strpos(l.properties, E'\\\\') = 0 then true
            else l.properties::jsonb @> wanted end)
          and (unwanted is null or (nullif(l.properties, '')::jsonb @> any (unwanted)) is not true)
      $$;

      -- The rollup of the selected events of one hour. A leaf begins with its instant and key, so leaves sort as events do.
      create function usage_hash_hour(
        of_subject integer, of_meter integer, of_hour integer, from_ms bigint, to_ms bigint, before bigint,
        wanted jsonb, unwanted jsonb[]
      ) returns setof usage_hour language sql stable as $$
        select of_subject, of_meter, sum(event_count)::bigint, min(first_ms), max(last_ms), max(last_sequence),
          max(largest), of_hour, sum(total), sha256(string_agg(hash, '' order by first_ms)), sum(arrivals)
        from (
          select count(*) as event_count, sum(quantity) as total, min(occurred_ms) as first_ms,
            max(occurred_ms) as last_ms, max(sequence) as last_sequence, max(quantity) as largest,
            sum(sequence + recorded_ms) as arrivals, sha256(string_agg(leaf, '\\x0a' order by leaf)) as hash
          from (
            select occurred_ms, quantity, sequence, recorded_ms,
              int8send(occurred_ms) || key || int8send(quantity) || textsend(source || E'\\x1f' || properties) as leaf
            from usage_rows(of_subject, of_meter, greatest(from_ms, of_hour * 3600000::bigint),
              least(to_ms, (of_hour + 1) * 3600000::bigint), before, wanted, unwanted)
          ) leaves group by occurred_ms / 60000
        ) minutes having count(*) > 0
      $$;

      -- The cost is what makes the planner give the shares to parallel workers, which read the caller's snapshot.
      create function usage_hash_share(of_subject integer, of_meter integer, hours integer[], s usage_selection, share integer)
      returns setof usage_hour language plpgsql stable parallel safe cost 1e8 rows 100 as $$
      begin
        return query select h.* from generate_series(share, cardinality(hours), ${SHARES}) as i,
          usage_hash_hour(of_subject, of_meter, hours[i], s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) h;
      end $$;

      create function usage_hash_in_parallel(of_subject integer, of_meter integer, hours integer[], s usage_selection)
      returns setof usage_hour language plpgsql stable as $$
      begin
        return query ${Array.from(
          { length: SHARES },
          (_, share) => `select * from usage_hash_share(of_subject, of_meter, hours, s, ${share + 1})`,
        ).join(" union all ")};
      end $$;

      -- The hours that have events, by skipping through the log's own index.
      create function usage_logged_hours(of_subject integer, of_meter integer, from_ms bigint, to_ms bigint)
      returns setof integer language sql stable as $$
        with recursive found(instant) as (
          select min(occurred_ms) from usage_log
          where subject_id = of_subject and meter_id = of_meter and occurred_ms >= from_ms and occurred_ms < to_ms
          union all
          select (select min(occurred_ms) from usage_log where subject_id = of_subject and meter_id = of_meter
                  and occurred_ms >= (instant / 3600000 + 1) * 3600000 and occurred_ms < to_ms)
          from found where instant is not null
        )
        select (instant / 3600000)::integer from found where instant is not null
      $$;

      create function usage_logged_meters(of_subject integer) returns setof integer language sql stable as $$
        with recursive found(id) as (
          select min(meter_id) from usage_log where subject_id = of_subject
          union all
          select (select min(meter_id) from usage_log where subject_id = of_subject and meter_id > id)
          from found where id is not null
        )
        select id from found where id is not null
      $$;

      create function usage_subjects_in(s usage_selection) returns integer[] language plpgsql stable as $$
      declare
        meter integer := usage_meter_id(s.meter);
      begin
        if s.subject is not null then return array[usage_subject_id(s.subject)]; end if;
        return array(select distinct subject_id from usage_meter_hours(meter)
          where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer);
      end $$;

      create type usage_measurement as (
        event_count bigint, total numeric, first_ms bigint, last_ms bigint, last_sequence bigint, arrivals numeric,
        root bytea, hours bytea, fresh usage_hour[], behind boolean, any_moved boolean
      );

      -- One subject's sum and hashes. Stable, so rollups and rows come from the caller's one snapshot.
      create function usage_measure_subject(of_subject integer, of_meter integer, s usage_selection, from_rows boolean)
      returns usage_measurement language plpgsql stable as $$
      declare
        first_hour integer := s.from_ms / 3600000;
        last_hour integer := (s.to_ms - 1) / 3600000;
        from_ms bigint := s.from_ms;
        to_ms bigint := s.to_ms;
        unfiltered boolean := s.wanted is null and s.unwanted is null;
        with_hours boolean := s.with_hours;
        m usage_measurement;
      begin
        with rollups as (
          select *, unfiltered and first_ms >= from_ms and last_ms < to_ms and last_sequence < s.before as whole from usage_hour
          where not from_rows and subject_id = of_subject and meter_id = of_meter and hour between first_hour and last_hour
        ), to_hash as (
          select hour, whole, event_count as size from rollups where hash is null or not whole
          union all
          select hour, false, 500 from usage_logged_hours(of_subject, of_meter, from_ms, to_ms) as hour where from_rows
        ), job as (
          -- Starting workers takes a few milliseconds. Without rollups, the number of events is a guess.
          select count(*) > 1 and sum(size) > 30000 as is_large from to_hash
        ), measured as (
          select hour, event_count, total, first_ms, last_ms, last_sequence, arrivals, hash, null::usage_hour as fresh
          from rollups where hash is not null and whole
          union all
          select h.hour, event_count, total, first_ms, last_ms, last_sequence, arrivals, hash, case when whole then h end
          from to_hash t, usage_hash_hour(of_subject, of_meter, t.hour, from_ms, to_ms, s.before, s.wanted, s.unwanted) h
          where not (select is_large from job)
          union all
          select hour, event_count, total, first_ms, last_ms, last_sequence, arrivals, hash, case when unfiltered and not from_rows then h end
          from usage_hash_in_parallel(of_subject, of_meter, array(select hour from to_hash), s) h
          where (select is_large from job)
          order by hour
        )
        select sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
          sha256(coalesce(string_agg(hash, ''), '')), string_agg(int4send(hour) || hash, '') filter (where with_hours),
          array_agg(fresh) filter (where (fresh).hash is not null)
        into m from measured;
        return m;
      end $$;

      -- A hash is kept only if its hour is still what was hashed. A row that an append holds is skipped.
      create function usage_cache_hashes(fresh usage_hour[]) returns void language plpgsql as $$
      begin
        update usage_hour h set hash = f.hash, arrivals = f.arrivals
        from unnest(fresh) f, lateral (
          select subject_id, meter_id, hour from usage_hour
          where (subject_id, meter_id, hour) = (f.subject_id, f.meter_id, f.hour)
            and event_count = f.event_count and last_sequence = f.last_sequence
          for no key update skip locked) unchanged
        where (h.subject_id, h.meter_id, h.hour) = (unchanged.subject_id, unchanged.meter_id, unchanged.hour);
      end $$;

      create function usage_measure_selection(s usage_selection, from_rows boolean) returns usage_measurement
      language plpgsql stable as $$
      declare
        meter integer;
        subject integer;
        m usage_measurement;
      begin
        select (select id from usage_meter where name = s.meter collate "C"),
          (select id from usage_subject where hash = usage_subject_hash(s.subject)) into meter, subject;
        if s.subject is not null then
          m := usage_measure_subject(subject, meter, s, from_rows);
        else
          with subjects as (
            select j.name, one.*
            from unnest(case when from_rows then array(select id from usage_subject) else usage_subjects_in(s) end) as found(id)
            join usage_subject j using (id), usage_measure_subject(j.id, meter, s, from_rows) one
            where one.event_count > 0
          )
          select sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
            sha256(coalesce(string_agg(convert_to(name, 'UTF8') || '\\x1f'::bytea || root, '' order by name), '')),
            null, array(select f from subjects, unnest(fresh) f limit 10000)
          into m from subjects;
        end if;
        if s.aggregation = 'latest' then
          m.total := usage_latest(s);
        elsif s.aggregation <> 'sum' then
          select total into m.total from usage_cells(s, array[s.from_ms, s.to_ms], false, '{}');
        end if;
        return m;
      end $$;

      create function usage_measure(selections json, from_rows boolean) returns setof usage_measurement
      language plpgsql ${BY_INDEX} as $$
      declare
        asked record;
        m usage_measurement;
        fresh usage_hour[] := '{}';
        one usage_hour;
        behind boolean := exists (select from usage_inbox);
        any_moved boolean := exists (select from usage_home where sink <> 'postgres');
      begin
        -- The usual answer, a sum of hours that are all hashed, comes from this one statement for the whole list.
        -- usage_measure_subject would give the same, at the cost of two more calls for each.
        for asked in
          select given as selection, plain_sum and complete as is_cached, measurement
          from json_populate_recordset(null::usage_selection, selections) given, lateral (
            select not from_rows and given.subject is not null and given.aggregation = 'sum'
              and given.wanted is null and given.unwanted is null as plain_sum) kind, lateral (
            select coalesce(bool_and(hash is not null and first_ms >= given.from_ms and last_ms < given.to_ms
                and last_sequence < given.before), true) as complete,
              (sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
                sha256(coalesce(string_agg(hash, ''), '')), string_agg(int4send(hour) || hash, '') filter (where given.with_hours),
                null, behind, any_moved)::usage_measurement as measurement
            from (
              select * from usage_hour
              where subject_id = (select id from usage_subject j where j.hash = usage_subject_hash(given.subject))
                and meter_id = (select id from usage_meter where name = given.meter collate "C")
                and hour between (given.from_ms / 3600000)::integer and ((given.to_ms - 1) / 3600000)::integer
                and plain_sum order by hour) h) cached
        loop
          if asked.is_cached then
            return next asked.measurement;
            continue;
          end if;
          m := usage_measure_selection(asked.selection, from_rows);
          foreach one in array coalesce(m.fresh, '{}') loop
            fresh := array_append(fresh, one);
          end loop;
          m.fresh := null;
          m.behind := behind;
          m.any_moved := any_moved;
          return next m;
        end loop;
        -- Last, so that the row locks are held for a moment only.
        if cardinality(fresh) > 0 then perform usage_cache_hashes(fresh); end if;
      end $$;
    `)
  }

  override down(): void {
    this.addSql(`
      drop function usage_measure, usage_measure_selection, usage_cache_hashes, usage_measure_subject,
        usage_subjects_in, usage_logged_meters, usage_logged_hours, usage_hash_in_parallel, usage_hash_share,
        usage_hash_hour, usage_rows, usage_hint_decides, usage_filter_hint;
      drop type usage_measurement, usage_selection;
    `)
  }
}
