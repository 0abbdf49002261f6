import { Migration } from "@medusajs/framework/mikro-orm/migrations"

// A function keeps its plans for the life of a connection, so none may depend on a table having been small.
// Each migration has its own copy of this, since a released one must never change.
const BY_INDEX = `set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off
  set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan`

/** The write path. It is one statement, so that no lock is held while the network is waited for. */
export class Migration20270104000300UsageAppend extends Migration {
  override up(): void {
    this.addSql(`
      -- Creates in the order of the hashes, then locks in the order of the ids. Nothing takes subjects otherwise.
      create function usage_lock_subjects(names text[], out ids integer[], out has_cutoffs boolean)
      language plpgsql ${BY_INDEX} as $$
      declare
        hashes bytea[] := array(select usage_subject_hash(name) from unnest(names) as name);
      begin
        -- A restore makes indexes and triggers last. A write before then could count twice, or miss its rollup.
        if to_regclass('usage_log_key') is null or not exists (
          select from pg_trigger where tgrelid = 'usage_log'::regclass and tgname = 'usage_log_roll_up') then
          raise exception 'it is being restored' using errcode = 'cannot_connect_now';
        end if;

        ids := array(select (select id from usage_subject where hash = n.hash) from unnest(hashes) as n(hash));
        if array_position(ids, null) is not null then
          insert into usage_subject (hash, name)
          select hash, name from unnest(ids, hashes, names) as n(id, hash, name) where id is null order by hash
          on conflict do nothing;
          ids := array(select coalesce(n.id, (select id from usage_subject where hash = n.hash))
            from unnest(ids, hashes) as n(id, hash));
        end if;

        select bool_or(erased_ms is not null or cleared_before_ms is not null) into has_cutoffs
        from (select erased_ms, cleared_before_ms from usage_subject where id = any (ids) order by id for no key update) s;
      end $$;

      -- Only after the subjects are locked, or two appends could wait for each other.
      create function usage_meter_ids(names text[]) returns integer[] language plpgsql as $$
      declare
        ids integer[] := array(select (select id from usage_meter m where m.name = n.name collate "C") from unnest(names) as n(name));
      begin
        if array_position(ids, null) is null then return ids; end if;
        insert into usage_meter (name)
        select distinct name collate "C" from unnest(names, ids) as n(name, id) where id is null order by 1
        on conflict do nothing;
        return array(select usage_meter_id(name) from unnest(names) as name);
      end $$;

      -- For each event of locked subjects: 0 to keep it, 1 to keep it without metadata, 2 to drop it.
      create function usage_apply_cutoffs(
        names text[], ids integer[], subject_numbers integer[], keys bytea, occurred bigint[], accepted bigint[]
      ) returns integer[] language plpgsql ${BY_INDEX} as $$
      declare
        verdicts integer[];
      begin
        select array_agg(case
            when least(e.occurred_ms, e.accepted_ms) < s.erased_ms then 2
            when s.erased_ms is not null and exists (select from usage_erased_key where subject_id = s.id
              and fingerprint = usage_fingerprint(substring(keys, e.position::integer * 32 - 31, 32)) offset 0) then 2
            when e.occurred_ms < s.cleared_before_ms or e.accepted_ms < s.cleared_ms then 1
            else 0 end order by e.position) into verdicts
        from unnest(subject_numbers, occurred, accepted) with ordinality as e(subject, occurred_ms, accepted_ms, position)
        join usage_subject s on s.id = ids[e.subject];

        -- An erased subject that is used again gets its name back.
        update usage_subject s set name = names[used.subject]
        from (select distinct subject from unnest(subject_numbers, verdicts) as e(subject, verdict) where verdict < 2) used
        where s.id = ids[used.subject] and s.name is null;
        return verdicts;
      end $$;

      -- Tells the billing job which ended periods these stretches of locked subjects' time fall in.
      create function usage_mark_late(ids integer[], firsts bigint[], lasts bigint[], appended bigint) returns void
      language plpgsql ${BY_INDEX} as $$
      declare
        now_ms bigint := usage_now();
      begin
        update usage_period p set late_sequence = appended
        from unnest(ids, firsts, lasts) as t(subject_id, first_ms, last_ms)
        -- The subtraction keeps the planner off the index of all periods by their start.
        where p.subject_id = t.subject_id and p.to_ms > t.first_ms and t.last_ms - p.from_ms >= 0
          and (p.to_ms <= now_ms or p.closed_ms is not null or p.is_last) and not p.erased;
      end $$;

      create function usage_roll_up() returns trigger language plpgsql ${BY_INDEX} as $$
      declare
        touched record;
      begin
        with hours as (
          select subject_id, meter_id, (occurred_ms / 3600000)::integer as hour, count(*) as event_count,
            sum(quantity) as total, min(occurred_ms) as first_ms, max(occurred_ms) as last_ms,
            max(sequence) as last_sequence, max(quantity) as largest
          from appended group by 1, 2, 3
        ), raised as (
          insert into usage_hour as h (subject_id, meter_id, hour, event_count, total, first_ms, last_ms, last_sequence, largest)
          select * from hours
          on conflict (subject_id, meter_id, hour) do update set
            event_count = h.event_count + excluded.event_count,
            total = h.total + excluded.total,
            first_ms = least(h.first_ms, excluded.first_ms),
            last_ms = greatest(h.last_ms, excluded.last_ms),
            last_sequence = greatest(h.last_sequence, excluded.last_sequence),
            largest = greatest(h.largest, excluded.largest),
            hash = null
        )
        select array_agg(subject_id) as ids, array_agg(first_ms) as firsts, array_agg(last_ms) as lasts,
          max(last_sequence) as sequence, exists (select from usage_period) as any_period
        into touched from hours;
        if touched.any_period then
          perform usage_mark_late(touched.ids, touched.firsts, touched.lasts, touched.sequence);
        end if;
        return null;
      end $$;

      create trigger usage_log_roll_up after insert on usage_log
        referencing new table as appended execute function usage_roll_up();

      -- Events name their subject and meter by a 1-based index. Keys are 32 bytes each; texts are one a line.
      -- With subject_ids, the caller has locked the subjects and found no cutoffs.
      -- Returns a letter for each event (written, duplicate or conflict), or null when all were written.
      create function usage_append(
        subjects text[], meters text[], subject_numbers integer[], meter_numbers integer[], keys bytea,
        occurred bigint[], accepted bigint[], quantities bigint[], source_lines text, property_lines text,
        metadata_lines text, expect_known boolean, subject_ids integer[]
      ) returns text language plpgsql ${BY_INDEX} as $$
      declare
        locked record;
        meter_ids integer[];
        this_append bigint;
        now_ms bigint;
        verdicts integer[];
        written bigint;
        statuses text;
      begin
        if subject_ids is null then
          locked := usage_lock_subjects(subjects);
          subject_ids := locked.ids;
          if locked.has_cutoffs then
            verdicts := usage_apply_cutoffs(subjects, subject_ids, subject_numbers, keys, occurred, accepted);
          end if;
        end if;
        meter_ids := usage_meter_ids(meters);
        this_append := nextval('usage_sequence');
        now_ms := usage_now();

        -- Looking keys up first costs a quarter more, so it is left to the unique index until one turns up.
        for attempt in 1..5 loop
          begin
            insert into usage_log (subject_id, meter_id, occurred_ms, quantity, sequence, recorded_ms, key, source, properties)
            select subject_ids[subject_numbers[i]], meter_ids[meter_numbers[i]], occurred[i], quantities[i], this_append,
              now_ms, substring(keys, i * 32 - 31, 32), coalesce(source, ''), coalesce(properties, '')
            from (select generate_series(1, cardinality(occurred)) as i, string_to_table(source_lines, E'\\n') as source,
                    string_to_table(property_lines, E'\\n') as properties) e
            where coalesce(verdicts[i], 0) < 2
              and not (expect_known and exists (select from usage_log where key = substring(keys, i * 32 - 31, 32) offset 0));
            get diagnostics written = row_count;
            exit;
          exception when unique_violation then
            if attempt = 5 then raise; end if;
            expect_known := true;
          end;
        end loop;

        if written < cardinality(occurred) then
          select string_agg(case
              when l.sequence = this_append then 'w'
              when l.key is null or (l.subject_id, l.meter_id, l.quantity, l.properties) =
                (subject_ids[subject_numbers[i]], meter_ids[meter_numbers[i]], quantities[i], coalesce(e.properties, ''))
                then 'd'
              else 'c' end, '' order by i) into statuses
          from (select generate_series(1, cardinality(occurred)) as i,
                  string_to_table(property_lines, E'\\n') as properties) e
          left join usage_log l on l.key = substring(keys, i * 32 - 31, 32) and coalesce(verdicts[i], 0) < 2;
        end if;

        if metadata_lines <> '' then
          insert into usage_metadata (subject_id, occurred_ms, key, metadata)
          select subject_ids[subject_numbers[i]], occurred[i], substring(keys, i * 32 - 31, 32), metadata
          from (select generate_series(1, cardinality(occurred)) as i, string_to_table(metadata_lines, E'\\n') as metadata,
                  string_to_table(statuses, null) as status) e
          where metadata <> '' and coalesce(status, 'w') = 'w' and coalesce(verdicts[i], 0) = 0;
        end if;
        return statuses;
      end $$;
    `)
  }

  override down(): void {
    this.addSql(`
      drop trigger usage_log_roll_up on usage_log;
      drop function usage_append, usage_roll_up, usage_mark_late, usage_apply_cutoffs, usage_meter_ids,
        usage_lock_subjects;
    `)
  }
}
