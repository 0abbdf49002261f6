import { Migration } from "@medusajs/framework/mikro-orm/migrations"

const BY_INDEX = `set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off
  set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan`

/** Breakdowns and pages of events. */
export class Migration20270104000500UsageBrowse extends Migration {
  override up(): void {
    this.addSql(`
      -- What a meter that is not a sum leaves out: corrections, and the events that they name.
      create function usage_voided(subject_ids integer[], of_meter integer, s usage_selection)
      returns table (occurred_ms bigint, key bytea) language sql stable as $$
        select l.occurred_ms, v.key
        from unnest(subject_ids) as subject_id,
          usage_rows(subject_id, of_meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l,
          jsonb_extract_path(l.properties::jsonb, 'correction_of') as named,
          unnest(array[l.key, decode(substring(named #>> '{}' from '^uev_([0-9a-f]{64})$'), 'hex')]) as v(key)
        where strpos(l.properties, '"correction_of":') > 0 and named is not null and v.key is not null
      $$;

      create function usage_latest(s usage_selection) returns bigint language plpgsql stable set enable_sort = off as $$
      declare
        meter integer := usage_meter_id(s.meter);
        subject_ids integer[] := usage_subjects_in(s);
      begin
        return (
          select last.quantity from unnest(subject_ids) as id, lateral (
            select * from usage_rows(id, meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l
            where (l.occurred_ms, l.key) not in (select * from usage_voided(subject_ids, meter, s))
            order by l.occurred_ms desc, l.key desc limit 1) last
          order by last.occurred_ms desc, last.key desc limit 1);
      end $$;

      create function usage_cells(s usage_selection, edges bigint[], by_subject boolean, by_properties text[])
      returns table (bucket integer, subject_id integer, group_values jsonb, total numeric, event_count bigint)
      language plpgsql stable ${BY_INDEX} as $$
      #variable_conflict use_column
      declare
        meter integer := usage_meter_id(s.meter);
        subject integer := usage_subject_id(s.subject);
        subject_ids integer[];
        stands text := 'true';
      begin
        if s.aggregation <> 'sum' then
          subject_ids := usage_subjects_in(s);
          if exists (select from usage_voided(subject_ids, meter, s)) then
            stands := '(l.occurred_ms, l.key) not in (select * from usage_voided($1, $2, $3))';
          end if;
        end if;

        if s.aggregation in ('sum', 'max') and stands = 'true' and s.wanted is null and s.unwanted is null
          and cardinality(by_properties) = 0 then
          -- An hour whose events all lie in one bucket is read from its rollup, any other from its rows.
          return query
            with rollups as (
              select subject_id, hour, total, largest, event_count, width_bucket(first_ms, edges) as bucket,
                first_ms >= s.from_ms and last_ms < s.to_ms and last_sequence < s.before
                  and width_bucket(first_ms, edges) = width_bucket(last_ms, edges) as whole
              from (select * from usage_hour where subject_id = subject and meter_id = meter
                    union all
                    select * from usage_meter_hours(meter) where s.subject is null) h
              where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer
            )
            select bucket - 1, case when by_subject then subject_id end, '[]'::jsonb,
              case s.aggregation when 'sum' then sum(total) else max(largest) end, sum(event_count)::bigint
            from (
              select bucket, subject_id, total, largest, event_count from rollups where whole
              union all
              select width_bucket(l.occurred_ms, edges), r.subject_id, l.quantity, l.quantity, 1
              from rollups r, usage_rows(r.subject_id, meter, greatest(s.from_ms, r.hour * 3600000::bigint),
                least(s.to_ms, (r.hour + 1) * 3600000::bigint), s.before, null, null) l
              where not whole
            ) parts group by 1, 2;
          return;
        end if;

        subject_ids := coalesce(subject_ids, usage_subjects_in(s));
        return query execute format(
          $query$
            select %s, %s, jsonb_build_array(%s), coalesce(%s, 0)::numeric, count(*)
            from unnest($1) as id,
              usage_rows(id, $2, ($3).from_ms, ($3).to_ms, ($3).before, ($3).wanted, ($3).unwanted) l
            %s having count(*) > 0
          $query$,
          case when cardinality(edges) > 2 then 'width_bucket(l.occurred_ms, $4) - 1' else '0' end,
          case when by_subject then 'l.subject_id' else 'null::integer' end,
          (select string_agg(format($value$nullif(l.properties, '')::jsonb -> %L$value$, name), ', ')
           from unnest(by_properties) as name),
          format(case s.aggregation
            when 'sum' then 'sum(l.quantity)'
            when 'max' then 'max(l.quantity) filter (where %s)'
            when 'latest' then '(array_agg(l.quantity order by l.occurred_ms desc, l.key desc) filter (where %s))[1]'
            when 'unique' then $count$count(distinct
              nullif((nullif(l.properties, '')::jsonb -> ($3).property)::text, 'null') collate "C") filter (where %s)$count$
          end, stands),
          case when cardinality(edges) > 2 or by_subject or cardinality(by_properties) > 0 then 'group by 1, 2, 3' end
        ) using subject_ids, meter, s, edges;
      end $$;

      -- The log has no index across subjects, which would slow every append. So all subjects are read a
      -- slice of time at once, from those that the rollup shows to be active in it.
      create function usage_page(s usage_selection, after_ms bigint, after_key bytea, wanted_rows integer)
      returns setof usage_log language plpgsql stable ${BY_INDEX} set enable_sort = off as $$
      declare
        meter integer := usage_meter_id(s.meter);
        subject integer := usage_subject_id(s.subject);
        slice_from bigint := greatest(s.from_ms, after_ms);
        slice_to bigint;
        next_hour integer;
        active record;
        widen numeric := 1.5;
        found_rows integer;
      begin
        if s.subject is not null then
          return query select * from usage_rows(subject, meter, slice_from, s.to_ms, s.before, s.wanted, s.unwanted) l
            where l.occurred_ms > after_ms or l.key > after_key order by l.occurred_ms, l.key limit wanted_rows;
          return;
        end if;

        while wanted_rows > 0 and slice_from < s.to_ms loop
          select min(hour) into next_hour from usage_meter_hours(meter)
          where hour >= (slice_from / 3600000)::integer;
          exit when next_hour is null;
          select min(first_ms) as first_ms, max(last_ms) as last_ms, sum(event_count) as event_count into active
          from usage_meter_hours(meter) where hour = next_hour;

          slice_from := greatest(slice_from, active.first_ms);
          slice_to := least(s.to_ms, (next_hour + 1) * 3600000::bigint,
            slice_from + ceil((active.last_ms - active.first_ms + 1) * widen * wanted_rows / active.event_count));
          if slice_to > active.last_ms then slice_to := least(s.to_ms, (next_hour + 1) * 3600000::bigint); end if;
          return query
            select l.* from usage_meter_hours(meter) h, lateral (
              select * from usage_rows(h.subject_id, meter, slice_from, slice_to, s.before, s.wanted, s.unwanted) r
              where r.occurred_ms > after_ms or r.key > after_key order by r.occurred_ms, r.key limit wanted_rows) l
            where h.hour = next_hour and h.last_ms >= slice_from and h.first_ms < slice_to
            order by l.occurred_ms, l.key limit wanted_rows;
          get diagnostics found_rows = row_count;
          wanted_rows := wanted_rows - found_rows;
          slice_from := slice_to;
          widen := least(widen * 4, 1e12);
        end loop;
      end $$;
    `)
  }

  override down(): void {
    this.addSql("drop function usage_page, usage_cells, usage_latest, usage_voided;")
  }
}
