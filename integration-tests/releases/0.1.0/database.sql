--
-- PostgreSQL database dump
--

\restrict S6zdr1183iHSzgqMcxBM7gMkFLTZxFNoo21HNmkl4KXghRQhwtv1JFeohwS9HMn

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: usage_hour; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_hour (
    subject_id integer NOT NULL,
    meter_id integer NOT NULL,
    event_count bigint NOT NULL,
    first_ms bigint NOT NULL,
    last_ms bigint NOT NULL,
    last_sequence bigint NOT NULL,
    largest bigint NOT NULL,
    hour integer NOT NULL,
    total numeric NOT NULL,
    hash bytea,
    arrivals numeric
)
WITH (fillfactor='80');


--
-- Name: usage_measurement; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.usage_measurement AS (
	event_count bigint,
	total numeric,
	first_ms bigint,
	last_ms bigint,
	last_sequence bigint,
	arrivals numeric,
	root bytea,
	hours bytea,
	fresh public.usage_hour[],
	behind boolean,
	any_moved boolean
);


--
-- Name: usage_selection; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.usage_selection AS (
	subject text,
	meter text,
	from_ms bigint,
	to_ms bigint,
	before bigint,
	wanted jsonb,
	unwanted jsonb[],
	aggregation text,
	property text,
	with_hours boolean
);


--
-- Name: usage_append(text[], text[], integer[], integer[], bytea, bigint[], bigint[], bigint[], text, text, text, boolean, integer[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_append(subjects text[], meters text[], subject_numbers integer[], meter_numbers integer[], keys bytea, occurred bigint[], accepted bigint[], quantities bigint[], source_lines text, property_lines text, metadata_lines text, expect_known boolean, subject_ids integer[]) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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
            from (select generate_series(1, cardinality(occurred)) as i, string_to_table(source_lines, E'\n') as source,
                    string_to_table(property_lines, E'\n') as properties) e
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
                  string_to_table(property_lines, E'\n') as properties) e
          left join usage_log l on l.key = substring(keys, i * 32 - 31, 32) and coalesce(verdicts[i], 0) < 2;
        end if;

        if metadata_lines <> '' then
          insert into usage_metadata (subject_id, occurred_ms, key, metadata)
          select subject_ids[subject_numbers[i]], occurred[i], substring(keys, i * 32 - 31, 32), metadata
          from (select generate_series(1, cardinality(occurred)) as i, string_to_table(metadata_lines, E'\n') as metadata,
                  string_to_table(statuses, null) as status) e
          where metadata <> '' and coalesce(status, 'w') = 'w' and coalesce(verdicts[i], 0) = 0;
        end if;
        return statuses;
      end $$;


--
-- Name: usage_apply_cutoffs(text[], integer[], integer[], bytea, bigint[], bigint[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_apply_cutoffs(names text[], ids integer[], subject_numbers integer[], keys bytea, occurred bigint[], accepted bigint[]) RETURNS integer[]
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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


--
-- Name: usage_cache_hashes(public.usage_hour[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_cache_hashes(fresh public.usage_hour[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
      begin
        update usage_hour h set hash = f.hash, arrivals = f.arrivals
        from unnest(fresh) f, lateral (
          select subject_id, meter_id, hour from usage_hour
          where (subject_id, meter_id, hour) = (f.subject_id, f.meter_id, f.hour)
            and event_count = f.event_count and last_sequence = f.last_sequence
          for no key update skip locked) unchanged
        where (h.subject_id, h.meter_id, h.hour) = (unchanged.subject_id, unchanged.meter_id, unchanged.hour);
      end $$;


--
-- Name: usage_cells(public.usage_selection, bigint[], boolean, text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_cells(s public.usage_selection, edges bigint[], by_subject boolean, by_properties text[]) RETURNS TABLE(bucket integer, subject_id integer, group_values jsonb, total numeric, event_count bigint)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$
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
      end $_$;


--
-- Name: usage_commit_insert(bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_commit_insert(number bigint) RETURNS void
    LANGUAGE sql
    AS $$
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


--
-- Name: usage_count_days(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_count_days() RETURNS trigger
    LANGUAGE plpgsql
    SET jit TO 'off'
    AS $$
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


--
-- Name: usage_enter_epoch(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_enter_epoch() RETURNS void
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: usage_filter_hint(jsonb); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_filter_hint(wanted jsonb) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
      begin
        return (select to_json(key)::text || ':' || case when jsonb_typeof(value) = 'string' then value::text else '' end
                from jsonb_each(wanted) order by jsonb_typeof(value) = 'string' desc limit 1);
      end $$;


--
-- Name: usage_fingerprint(bytea); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_fingerprint(key bytea) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$ select ('x' || encode(substring(sha256(key), 1, 8), 'hex'))::bit(64)::bigint $$;


--
-- Name: usage_hash_hour(integer, integer, integer, bigint, bigint, bigint, jsonb, jsonb[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_hash_hour(of_subject integer, of_meter integer, of_hour integer, from_ms bigint, to_ms bigint, before bigint, wanted jsonb, unwanted jsonb[]) RETURNS SETOF public.usage_hour
    LANGUAGE sql STABLE
    AS $$
        select of_subject, of_meter, sum(event_count)::bigint, min(first_ms), max(last_ms), max(last_sequence),
          max(largest), of_hour, sum(total), sha256(string_agg(hash, '' order by first_ms)), sum(arrivals)
        from (
          select count(*) as event_count, sum(quantity) as total, min(occurred_ms) as first_ms,
            max(occurred_ms) as last_ms, max(sequence) as last_sequence, max(quantity) as largest,
            sum(sequence + recorded_ms) as arrivals, sha256(string_agg(leaf, '\x0a' order by leaf)) as hash
          from (
            select occurred_ms, quantity, sequence, recorded_ms,
              int8send(occurred_ms) || key || int8send(quantity) || textsend(source || E'\x1f' || properties) as leaf
            from usage_rows(of_subject, of_meter, greatest(from_ms, of_hour * 3600000::bigint),
              least(to_ms, (of_hour + 1) * 3600000::bigint), before, wanted, unwanted)
          ) leaves group by occurred_ms / 60000
        ) minutes having count(*) > 0
      $$;


--
-- Name: usage_hash_in_parallel(integer, integer, integer[], public.usage_selection); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_hash_in_parallel(of_subject integer, of_meter integer, hours integer[], s public.usage_selection) RETURNS SETOF public.usage_hour
    LANGUAGE plpgsql STABLE
    AS $$
      begin
        return query select * from usage_hash_share(of_subject, of_meter, hours, s, 1) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 2) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 3) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 4) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 5) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 6) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 7) union all select * from usage_hash_share(of_subject, of_meter, hours, s, 8);
      end $$;


--
-- Name: usage_hash_share(integer, integer, integer[], public.usage_selection, integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_hash_share(of_subject integer, of_meter integer, hours integer[], s public.usage_selection, share integer) RETURNS SETOF public.usage_hour
    LANGUAGE plpgsql STABLE COST 1e+08 ROWS 100 PARALLEL SAFE
    AS $$
      begin
        return query select h.* from generate_series(share, cardinality(hours), 8) as i,
          usage_hash_hour(of_subject, of_meter, hours[i], s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) h;
      end $$;


--
-- Name: usage_hint_decides(jsonb); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_hint_decides(wanted jsonb) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
      begin
        return (select count(*) = 1 and bool_and(jsonb_typeof(value) = 'string' and key !~ '^[],:}]') from jsonb_each(wanted));
      end $$;


--
-- Name: usage_homes_lock(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_homes_lock() RETURNS bigint
    LANGUAGE sql STABLE
    AS $$ select 'usage_home'::regclass::oid::bigint $$;


--
-- Name: usage_inbox_quantity(text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_inbox_quantity(quantity text) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $_$
        select case when quantity ~ '^[0-9]{1,16}([.]0{1,100}){0,1}$' then
          case when quantity::numeric <= 9007199254740991 then quantity::numeric::bigint end end
      $_$;


--
-- Name: usage_installation(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_installation() RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ select '56a100cd-b309-4181-91d0-906a2fd742f8' $$;


--
-- Name: usage_latest(public.usage_selection); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_latest(s public.usage_selection) RETURNS bigint
    LANGUAGE plpgsql STABLE
    SET enable_sort TO 'off'
    AS $$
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


--
-- Name: usage_lock_subjects(text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_lock_subjects(names text[], OUT ids integer[], OUT has_cutoffs boolean) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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


--
-- Name: usage_logged_hours(integer, integer, bigint, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_logged_hours(of_subject integer, of_meter integer, from_ms bigint, to_ms bigint) RETURNS SETOF integer
    LANGUAGE sql STABLE
    AS $$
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


--
-- Name: usage_logged_meters(integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_logged_meters(of_subject integer) RETURNS SETOF integer
    LANGUAGE sql STABLE
    AS $$
        with recursive found(id) as (
          select min(meter_id) from usage_log where subject_id = of_subject
          union all
          select (select min(meter_id) from usage_log where subject_id = of_subject and meter_id > id)
          from found where id is not null
        )
        select id from found where id is not null
      $$;


--
-- Name: usage_mark_late(integer[], bigint[], bigint[], bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_mark_late(ids integer[], firsts bigint[], lasts bigint[], appended bigint) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
      declare
        now_ms bigint := usage_now();
      begin
        update usage_period p set late_sequence = appended
        from unnest(ids, firsts, lasts) as t(subject_id, first_ms, last_ms)
        -- The subtraction keeps the planner off the index of all periods by their start.
        where p.subject_id = t.subject_id and p.to_ms > t.first_ms and t.last_ms - p.from_ms >= 0
          and (p.to_ms <= now_ms or p.closed_ms is not null or p.is_last) and not p.erased;
      end $$;


--
-- Name: usage_measure(json, boolean); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_measure(selections json, from_rows boolean) RETURNS SETOF public.usage_measurement
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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


--
-- Name: usage_measure_selection(public.usage_selection, boolean); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_measure_selection(s public.usage_selection, from_rows boolean) RETURNS public.usage_measurement
    LANGUAGE plpgsql STABLE
    AS $$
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
            sha256(coalesce(string_agg(convert_to(name, 'UTF8') || '\x1f'::bytea || root, '' order by name), '')),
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


--
-- Name: usage_measure_subject(integer, integer, public.usage_selection, boolean); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_measure_subject(of_subject integer, of_meter integer, s public.usage_selection, from_rows boolean) RETURNS public.usage_measurement
    LANGUAGE plpgsql STABLE
    AS $$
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


--
-- Name: usage_meter_hours(integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_meter_hours(of_meter integer) RETURNS SETOF public.usage_hour
    LANGUAGE sql STABLE
    AS $$ select * from usage_hour where meter_id = of_meter and subject_id > 0 $$;


--
-- Name: usage_meter_id(text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_meter_id(name text) RETURNS integer
    LANGUAGE plpgsql STABLE
    AS $$
      begin
        return (select m.id from usage_meter m where m.name = usage_meter_id.name collate "C");
      end $$;


--
-- Name: usage_meter_ids(text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_meter_ids(names text[]) RETURNS integer[]
    LANGUAGE plpgsql
    AS $$
      declare
        ids integer[] := array(select (select id from usage_meter m where m.name = n.name collate "C") from unnest(names) as n(name));
      begin
        if array_position(ids, null) is null then return ids; end if;
        insert into usage_meter (name)
        select distinct name collate "C" from unnest(names, ids) as n(name, id) where id is null order by 1
        on conflict do nothing;
        return array(select usage_meter_id(name) from unnest(names) as name);
      end $$;


--
-- Name: usage_metered_c8e1b07e7980f885(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_metered_c8e1b07e7980f885() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO '$user', 'public'
    AS $$
    #variable_conflict use_column
    declare
      usage_subjects text[];
      usage_quantities text[];
      usage_problem text;
    begin
      begin
        if tg_level = 'ROW' then 
    select array_agg(btrim(r."customer"::text, U&' \+000009\+00000a\+00000b\+00000c\+00000d\+0000a0\+001680\+002000\+002001\+002002\+002003\+002004\+002005\+002006\+002007\+002008\+002009\+00200a\+002028\+002029\+00202f\+00205f\+003000\+00feff')),
      array_agg('1'::text) into usage_subjects, usage_quantities
    from (select new.*) r where true;
        else 
    select array_agg(btrim(r."customer"::text, U&' \+000009\+00000a\+00000b\+00000c\+00000d\+0000a0\+001680\+002000\+002001\+002002\+002003\+002004\+002005\+002006\+002007\+002008\+002009\+00200a\+002028\+002029\+00202f\+00205f\+003000\+00feff')),
      array_agg('1'::text) into usage_subjects, usage_quantities
    from inserted r where true;
        end if;
      exception when others then
        -- A column was renamed or dropped. The host's insert goes through, and this is reported.
        usage_subjects := '{null}';
        usage_problem := tg_table_name || ' could not be metered: ' || sqlerrm;
      end;
      -- Most statements insert one row, and a plain insert starts quicker.
      if cardinality(usage_subjects) = 1 then
        insert into usage_inbox (occurred_ms, meter, subject, quantity, source, problem) values (usage_now(), 'calls', usage_subjects[1], usage_quantities[1], tg_table_name, usage_problem);
      else
        insert into usage_inbox (occurred_ms, meter, subject, quantity, source, problem) select (select usage_now()), 'calls', unnest(usage_subjects), unnest(usage_quantities), tg_table_name, null;
      end if;
      return null;
    end $$;


--
-- Name: FUNCTION usage_metered_c8e1b07e7980f885(); Type: COMMENT; Schema: public; Owner: -
--

COMMENT ON FUNCTION public.usage_metered_c8e1b07e7980f885() IS 'calls';


--
-- Name: usage_now(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_now() RETURNS bigint
    LANGUAGE sql
    AS $$select 1775088000000::bigint$$;


--
-- Name: usage_log; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_log (
    subject_id integer NOT NULL,
    meter_id integer NOT NULL,
    occurred_ms bigint NOT NULL,
    quantity bigint NOT NULL,
    sequence bigint NOT NULL,
    recorded_ms bigint NOT NULL,
    key bytea NOT NULL,
    source text NOT NULL,
    properties text NOT NULL
);


--
-- Name: usage_page(public.usage_selection, bigint, bytea, integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_page(s public.usage_selection, after_ms bigint, after_key bytea, wanted_rows integer) RETURNS SETOF public.usage_log
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_sort TO 'off'
    AS $$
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


--
-- Name: usage_quota_facts(text[], text[], boolean); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_quota_facts(subjects text[], meters text[], locking boolean) RETURNS TABLE(now_ms bigint, subject_id integer, next_period_ms bigint, period json, counters text, reserved numeric, has_cutoffs boolean)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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


--
-- Name: usage_raise_counters(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_raise_counters() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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


--
-- Name: usage_refuse_change(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: usage_refuse_moved(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_refuse_moved() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: usage_roll_up(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_roll_up() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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


--
-- Name: usage_rows(integer, integer, bigint, bigint, bigint, jsonb, jsonb[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_rows(of_subject integer, of_meter integer, from_ms bigint, to_ms bigint, before bigint, wanted jsonb, unwanted jsonb[]) RETURNS SETOF public.usage_log
    LANGUAGE sql STABLE
    AS $$
        select * from usage_log l
        where l.subject_id = of_subject and l.meter_id = of_meter and l.occurred_ms >= from_ms and l.occurred_ms < to_ms
          and l.sequence < before
          and (wanted is null or case
            when strpos(l.properties, (select usage_filter_hint(wanted))) = 0 then false
            when (select usage_hint_decides(wanted)) and l.properties not like '_%{%' and strpos(l.properties, E'\\') = 0 then true
            else l.properties::jsonb @> wanted end)
          and (unwanted is null or (nullif(l.properties, '')::jsonb @> any (unwanted)) is not true)
      $$;


--
-- Name: usage_seed_counters(json); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_seed_counters(windows json) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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


--
-- Name: usage_subject_hash(text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_subject_hash(name text) RETURNS bytea
    LANGUAGE sql STABLE
    AS $$ select sha256(convert_to(name, 'UTF8')) $$;


--
-- Name: usage_subject_id(text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_subject_id(name text) RETURNS integer
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    AS $$
      begin
        return (select s.id from usage_subject s where s.hash = usage_subject_hash(usage_subject_id.name));
      end $$;


--
-- Name: usage_subjects_in(public.usage_selection); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_subjects_in(s public.usage_selection) RETURNS integer[]
    LANGUAGE plpgsql STABLE
    AS $$
      declare
        meter integer := usage_meter_id(s.meter);
      begin
        if s.subject is not null then return array[usage_subject_id(s.subject)]; end if;
        return array(select distinct subject_id from usage_meter_hours(meter)
          where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer);
      end $$;


--
-- Name: usage_voided(integer[], integer, public.usage_selection); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_voided(subject_ids integer[], of_meter integer, s public.usage_selection) RETURNS TABLE(occurred_ms bigint, key bytea)
    LANGUAGE sql STABLE
    AS $_$
        select l.occurred_ms, v.key
        from unnest(subject_ids) as subject_id,
          usage_rows(subject_id, of_meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l,
          jsonb_extract_path(l.properties::jsonb, 'correction_of') as named,
          unnest(array[l.key, decode(substring(named #>> '{}' from '^uev_([0-9a-f]{64})$'), 'hex')]) as v(key)
        where strpos(l.properties, '"correction_of":') > 0 and named is not null and v.key is not null
      $_$;


--
-- Name: calls; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.calls (
    customer text
);


--
-- Name: usage_counter; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_counter (
    meter_id integer NOT NULL,
    subject_id integer NOT NULL,
    to_ms bigint NOT NULL,
    from_ms bigint NOT NULL,
    per text NOT NULL COLLATE pg_catalog."C",
    used numeric NOT NULL,
    corrected numeric NOT NULL,
    granted numeric NOT NULL,
    announced text[] NOT NULL
)
WITH (fillfactor='50');


--
-- Name: usage_day; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_day (
    day integer NOT NULL,
    meter_id integer NOT NULL,
    writer integer NOT NULL,
    event_count bigint NOT NULL,
    total numeric NOT NULL
)
WITH (fillfactor='50');


--
-- Name: usage_erased_key; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_erased_key (
    fingerprint bigint NOT NULL,
    subject_id integer NOT NULL
);


--
-- Name: usage_grant; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_grant (
    subject_id integer NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    per text NOT NULL,
    quantity bigint NOT NULL,
    granted_ms bigint NOT NULL
);


--
-- Name: usage_home; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_home (
    meter text NOT NULL COLLATE pg_catalog."C",
    sink text NOT NULL,
    adopted boolean NOT NULL,
    target text,
    move bigint,
    "position" json
);


--
-- Name: usage_inbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_inbox (
    occurred_ms bigint NOT NULL,
    meter text NOT NULL,
    subject text,
    quantity text,
    source text NOT NULL,
    problem text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');


--
-- Name: usage_metadata; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_metadata (
    occurred_ms bigint NOT NULL,
    subject_id integer NOT NULL,
    key bytea NOT NULL,
    metadata text NOT NULL
);


--
-- Name: usage_meter; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_meter (
    id integer NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: usage_meter_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.usage_meter ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.usage_meter_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: usage_outbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_outbox (
    id bigint NOT NULL,
    name text NOT NULL,
    data json NOT NULL
);


--
-- Name: usage_outbox_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.usage_outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.usage_outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: usage_period; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_period (
    id text NOT NULL COLLATE pg_catalog."C",
    subject_id integer NOT NULL,
    from_ms bigint NOT NULL,
    to_ms bigint NOT NULL,
    quota_from_ms bigint NOT NULL,
    quota_to_ms bigint NOT NULL,
    choice json,
    terms json,
    closed_ms bigint,
    adjusted_ms bigint,
    late_sequence bigint,
    uninvoiced integer DEFAULT 0 NOT NULL,
    is_last boolean DEFAULT false NOT NULL,
    erased boolean DEFAULT false NOT NULL,
    CONSTRAINT usage_period_check CHECK ((from_ms < to_ms))
);


--
-- Name: usage_problem; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_problem (
    id bigint NOT NULL,
    fingerprint text NOT NULL,
    kind text NOT NULL,
    meter text NOT NULL,
    subject text,
    reason text NOT NULL,
    event json NOT NULL,
    found_ms bigint DEFAULT public.usage_now() NOT NULL
);


--
-- Name: usage_problem_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.usage_problem ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.usage_problem_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: usage_reservation; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_reservation (
    id text NOT NULL COLLATE pg_catalog."C",
    subject_id integer NOT NULL,
    meter_id integer NOT NULL,
    quantity bigint NOT NULL,
    expires_ms bigint NOT NULL,
    key text COLLATE pg_catalog."C",
    settled_ms bigint
);


--
-- Name: usage_result; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_result (
    id text NOT NULL COLLATE pg_catalog."C",
    period_id text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    watermark bigint NOT NULL,
    arrivals numeric NOT NULL,
    document json NOT NULL
);


--
-- Name: usage_result_state; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_result_state (
    "position" bigint NOT NULL,
    result_id text NOT NULL COLLATE pg_catalog."C",
    invoiced_ms bigint,
    invoice_id text,
    hours bytea
);
ALTER TABLE ONLY public.usage_result_state ALTER COLUMN hours SET STORAGE EXTERNAL;


--
-- Name: usage_result_state_position_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.usage_result_state ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.usage_result_state_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: usage_sequence; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.usage_sequence
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: usage_sink_commit; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_sink_commit (
    inserts int8range NOT NULL
);


--
-- Name: usage_sink_deletion; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_sink_deletion (
    sink text NOT NULL,
    sequence bigint NOT NULL,
    subject text NOT NULL,
    before_ms bigint,
    asked_ms bigint NOT NULL,
    due_ms bigint NOT NULL,
    pending boolean NOT NULL
);


--
-- Name: usage_sink_epoch; Type: TABLE; Schema: public; Owner: -
--

CREATE UNLOGGED TABLE public.usage_sink_epoch (
    epoch text NOT NULL
);


--
-- Name: usage_sink_insert; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.usage_sink_insert
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: usage_sink_meter; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_sink_meter (
    sink text NOT NULL COLLATE pg_catalog."C",
    subject_id integer NOT NULL,
    meter_id integer NOT NULL
);


--
-- Name: usage_subject; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_subject (
    id integer NOT NULL,
    hash bytea NOT NULL,
    name text COLLATE pg_catalog."C",
    erased_ms bigint,
    cleared_ms bigint,
    cleared_before_ms bigint
);


--
-- Name: usage_subject_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.usage_subject ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.usage_subject_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: usage_subscription; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_subscription (
    subject_id integer NOT NULL,
    subject text NOT NULL,
    choice json NOT NULL,
    terms json NOT NULL,
    next_ms bigint NOT NULL,
    quota_from_ms bigint NOT NULL
);


--
-- Name: usage_survey; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_survey (
    month_ms bigint NOT NULL,
    busy_until_ms bigint NOT NULL,
    ended_ms bigint DEFAULT 0 NOT NULL,
    took_ms bigint DEFAULT 0 NOT NULL,
    document json
);


--
-- Data for Name: calls; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.calls VALUES ('cus_żółw');


--
-- Data for Name: usage_counter; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_counter VALUES (4, 1, 1777593600000, 1775001600000, 'period', 3, 0, 5, '{}');


--
-- Data for Name: usage_day; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_day VALUES (20513, 3, 22290, 8, 708);
INSERT INTO public.usage_day VALUES (20513, 2, 22290, 9, 586);
INSERT INTO public.usage_day VALUES (20513, 1, 22290, 9, 518);
INSERT INTO public.usage_day VALUES (20513, 2, 22293, -1, -148);
INSERT INTO public.usage_day VALUES (20513, 3, 22293, -1, -162);
INSERT INTO public.usage_day VALUES (20513, 1, 22293, -1, -155);
INSERT INTO public.usage_day VALUES (20545, 4, 22293, 1, 3);


--
-- Data for Name: usage_erased_key; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_erased_key VALUES (3777668666244919654, 2);
INSERT INTO public.usage_erased_key VALUES (3231790369201212749, 2);
INSERT INTO public.usage_erased_key VALUES (2599669301171969903, 2);


--
-- Data for Name: usage_grant; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_grant VALUES (1, 'grant_27268bc57fa0d53cad24c4f9cc13e28b', 'period', 5, 1775088000000);


--
-- Data for Name: usage_home; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_hour; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_hour VALUES (1, 1, 3, 1772323261001, 1772326189049, 1, 50, 492312, 87, '\x1e1c73f27b1707661e60466ecde0d55bd21bfc81f7c2a9b4f334164490502e95', 5316969600003);
INSERT INTO public.usage_hour VALUES (1, 1, 1, 1772329300100, 1772329300100, 1, 71, 492313, 71, '\x5aa4361cbaf57944851ee997b29ba8bc44d2371cc7e7aa869a53440e4836419c', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 1, 1, 1772333509169, 1772333509169, 1, 92, 492314, 92, '\x1926decc0a1a0519f74fb261967522a2fe6bd7cefae89eb781386d2f3413ccec', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 1, 1, 1772338816256, 1772338816256, 1, 113, 492316, 113, '\xbf000546051ace628f7f70b937791971840474eb26f94ce4e36725b56d4b9256', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 3, 2, 1772323444004, 1772324725025, 1, 36, 492312, 51, '\x4c198792b6413c61e92a273850ed12961429ffced316991a064c9cfd607585bc', 3544646400002);
INSERT INTO public.usage_hour VALUES (1, 3, 1, 1772327104064, 1772327104064, 1, 57, 492313, 57, '\x726b7aa3f3570976008019087d47b05cb4aafb383117e24f86a4d7134f7cb156', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 3, 1, 1772330581121, 1772330581121, 1, 78, 492314, 78, '\x1cc9513b6462c6f62d85f2f2441779fabeb40e86fe5b622c7e3ee64a8c5c7f95', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 3, 1, 1772335156196, 1772335156196, 1, 99, 492315, 99, '\xb5c4b3389649252916a2eeb633f6cf0761ef0ac772721cb7d4b0c9c09345b47b', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 3, 1, 1772340829289, 1772340829289, 1, 120, 492316, 120, '\x1de6b918afc0f21611a078690981c36eb470e6d352f3b4e61a33f62122fcfe51', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 3, 1, 1772347600400, 1772347600400, 1, 141, 492318, 141, '\x3622613ff96718614d98cbf7e572370f428ec9679c31942173cdfcc50c3b1bcd', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 1, 2, 1772345221361, 1772345221361, 4, 134, 492318, 0, '\x70e1eed7ba6fddcacd39d3a058dd8d796547513bae84474b1071e97944163a92', 3547411200005);
INSERT INTO public.usage_hour VALUES (1, 4, 1, 1775088000000, 1775088000000, 7, 3, 493080, 3, NULL, NULL);
INSERT INTO public.usage_hour VALUES (1, 2, 4, 1772323200000, 1772325396036, 3, 43, 492312, 56, '\xa3dfcd548fe7a3abf91ec2e4c80f86159427329ee3c200d32d67e9cfbb9d97a7', 7092057600006);
INSERT INTO public.usage_hour VALUES (1, 2, 1, 1772328141081, 1772328141081, 1, 64, 492313, 64, '\x1cdcf8f765c313db978cdf0f531def6a200dcf731950a18eac00c53f5af5275c', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 2, 1, 1772331984144, 1772331984144, 1, 85, 492314, 85, '\x7d80a346b47a5bce4fb71739238bb74293f2a671fcc04348c8fd1d8f4774e85a', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 2, 1, 1772336925225, 1772336925225, 1, 106, 492315, 106, '\x622ea986fb349b7bc696806beb749eec23201802aafe6d62c9876ec999bbda60', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 2, 1, 1772342964324, 1772342964324, 1, 127, 492317, 127, '\x5873fd17159159fef4b3920e156d579be88a1eb7e9961fd0d47d7575605454b0', 1772323200001);


--
-- Data for Name: usage_inbox; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_inbox VALUES (1775088000000, 'calls', 'cus_żółw', '1', 'calls', NULL);


--
-- Data for Name: usage_log; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_log VALUES (1, 2, 1772323200000, 1, 1, 1772323200000, '\xcc71d588378b6bf862528b7bdba482458ba259b71622ea3be4c09714a42c4170', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 1, 1772323261001, 8, 1, 1772323200000, '\xc8294e89addf6a6698f8f0dd66280399dcd3b67fa01a543af1bd6ddffcd80f38', 'gateway', '{"model":"large","user":1}');
INSERT INTO public.usage_log VALUES (1, 3, 1772323444004, 15, 1, 1772323200000, '\x7c482f291709c0f60964fd636a75266af8eba03978ac757fee9c8e53db79225e', '', '{"model":"small","user":2}');
INSERT INTO public.usage_log VALUES (1, 2, 1772323749009, 22, 1, 1772323200000, '\xe5db37ffef3c67192fe6d6aa1e1bcfe52d9ff2bf219f1726775cf00b50192f19', 'gateway', '{"model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 1, 1772324176016, 29, 1, 1772323200000, '\xd23df468030ce979d7b02cb6f61beb301c6dffe0111043671d0162b9195075b2', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 3, 1772324725025, 36, 1, 1772323200000, '\xfc724405502420ea4d6c1114b50e5c1b13e693b9d4068cbc71a693b21aa3d016', 'gateway', '{"model":"large","user":1}');
INSERT INTO public.usage_log VALUES (1, 2, 1772325396036, 43, 1, 1772323200000, '\xb4354415a62ee6d4ad9634719a02cb91fd86ac1360f1ba16c34f32903715b986', '', '{"model":"small","user":2}');
INSERT INTO public.usage_log VALUES (1, 1, 1772326189049, 50, 1, 1772323200000, '\x807a8f6622afdf8b6a3ef530ee9f33b1822976ce696795dc6f2ef991cbaa785d', 'gateway', '{"model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 3, 1772327104064, 57, 1, 1772323200000, '\x5d8ade61aa2bf3e69bed688bd8478f021f75468bbadcbaa0984348967dc54e2e', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 2, 1772328141081, 64, 1, 1772323200000, '\x0b987ac9711488dfbb31df5b95fb985d6fe65e6b70550d0022f0ed4487399bd9', 'gateway', '{"model":"large","user":1}');
INSERT INTO public.usage_log VALUES (1, 1, 1772329300100, 71, 1, 1772323200000, '\x5d714b7d05d59a6966dd092543ccbd4ae946a841805ac0de4ba6302da696a6f9', '', '{"model":"small","user":2}');
INSERT INTO public.usage_log VALUES (1, 3, 1772330581121, 78, 1, 1772323200000, '\x52a3acdd53858c5dfdb6762e2e3e543b8b3550ed2f13514a64b62e632719ce09', 'gateway', '{"model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 2, 1772331984144, 85, 1, 1772323200000, '\xdab472f5d104ed92ef1db921cb95c739bb47eaea36080fffbfa7e522e05241d4', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 1, 1772333509169, 92, 1, 1772323200000, '\xfb1332ba3aa605e4c0ee968a3688b302b67a0ea83e83b4d737a5f78ec0a210b6', 'gateway', '{"model":"large","user":1}');
INSERT INTO public.usage_log VALUES (1, 3, 1772335156196, 99, 1, 1772323200000, '\x10fb97f29d0bfcb471ac17ee2c3776e9dd85c1be78df308e31aa6617446123dc', '', '{"model":"small","user":2}');
INSERT INTO public.usage_log VALUES (1, 2, 1772336925225, 106, 1, 1772323200000, '\x75cbe72570b0d999ea8e248667e0d33114a8a4bac33d827b1698030902c92ee4', 'gateway', '{"model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 1, 1772338816256, 113, 1, 1772323200000, '\xafb354323bf2798fe6a3e04865a39f6d2f17a2181987ca31e91e09fef7dd840c', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 3, 1772340829289, 120, 1, 1772323200000, '\x6db880dde8b5b961d64a4e9896a60545e79d3905d83b1e6bb1447226f48cf56e', 'gateway', '{"model":"large","user":1}');
INSERT INTO public.usage_log VALUES (1, 2, 1772342964324, 127, 1, 1772323200000, '\x08192816820ac0d2b30034ea14c521b59113c72e37ebaaca97479db795073e53', '', '{"model":"small","user":2}');
INSERT INTO public.usage_log VALUES (1, 1, 1772345221361, 134, 1, 1772323200000, '\x81db02f48c6f71387c34dfabc3612fa91f1d1c17aa692e49164896095058e854', 'gateway', '{"model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 3, 1772347600400, 141, 1, 1772323200000, '\x781da84ec67ce89e3c4a587756f6c402e1a9fc8258032a309b70453a87c35f4e', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 2, 1772323749009, -10, 3, 1775088000000, '\x93879647cdfa027dddd65ca964cda3e5d11ce308885100778b3f4312e615e7d9', 'gateway', '{"correction_of":"uev_e5db37ffef3c67192fe6d6aa1e1bcfe52d9ff2bf219f1726775cf00b50192f19","model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 1, 1772345221361, -134, 4, 1775088000000, '\x6d336f7416fd5b7f34a12dc978ec42709118183f543b411313930a0a5f6c3ff6', 'gateway', '{"correction_of":"uev_81db02f48c6f71387c34dfabc3612fa91f1d1c17aa692e49164896095058e854","model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 4, 1775088000000, 3, 7, 1775088000000, '\x446d0ff95f4e00ddf5f8a1af92792d06ab457d6d0bde3a8e1b6fe8ad552d7d9b', '', '');


--
-- Data for Name: usage_metadata; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_metadata VALUES (1772323200000, 1, '\xcc71d588378b6bf862528b7bdba482458ba259b71622ea3be4c09714a42c4170', '{"n":0}');
INSERT INTO public.usage_metadata VALUES (1772323261001, 1, '\xc8294e89addf6a6698f8f0dd66280399dcd3b67fa01a543af1bd6ddffcd80f38', '{"n":1}');
INSERT INTO public.usage_metadata VALUES (1772323444004, 1, '\x7c482f291709c0f60964fd636a75266af8eba03978ac757fee9c8e53db79225e', '{"n":2}');
INSERT INTO public.usage_metadata VALUES (1772323749009, 1, '\xe5db37ffef3c67192fe6d6aa1e1bcfe52d9ff2bf219f1726775cf00b50192f19', '{"n":3}');
INSERT INTO public.usage_metadata VALUES (1772324176016, 1, '\xd23df468030ce979d7b02cb6f61beb301c6dffe0111043671d0162b9195075b2', '{"n":4}');
INSERT INTO public.usage_metadata VALUES (1772324725025, 1, '\xfc724405502420ea4d6c1114b50e5c1b13e693b9d4068cbc71a693b21aa3d016', '{"n":5}');
INSERT INTO public.usage_metadata VALUES (1772325396036, 1, '\xb4354415a62ee6d4ad9634719a02cb91fd86ac1360f1ba16c34f32903715b986', '{"n":6}');
INSERT INTO public.usage_metadata VALUES (1772326189049, 1, '\x807a8f6622afdf8b6a3ef530ee9f33b1822976ce696795dc6f2ef991cbaa785d', '{"n":7}');
INSERT INTO public.usage_metadata VALUES (1772327104064, 1, '\x5d8ade61aa2bf3e69bed688bd8478f021f75468bbadcbaa0984348967dc54e2e', '{"n":8}');
INSERT INTO public.usage_metadata VALUES (1772328141081, 1, '\x0b987ac9711488dfbb31df5b95fb985d6fe65e6b70550d0022f0ed4487399bd9', '{"n":9}');
INSERT INTO public.usage_metadata VALUES (1772329300100, 1, '\x5d714b7d05d59a6966dd092543ccbd4ae946a841805ac0de4ba6302da696a6f9', '{"n":10}');
INSERT INTO public.usage_metadata VALUES (1772330581121, 1, '\x52a3acdd53858c5dfdb6762e2e3e543b8b3550ed2f13514a64b62e632719ce09', '{"n":11}');
INSERT INTO public.usage_metadata VALUES (1772331984144, 1, '\xdab472f5d104ed92ef1db921cb95c739bb47eaea36080fffbfa7e522e05241d4', '{"n":12}');
INSERT INTO public.usage_metadata VALUES (1772333509169, 1, '\xfb1332ba3aa605e4c0ee968a3688b302b67a0ea83e83b4d737a5f78ec0a210b6', '{"n":13}');
INSERT INTO public.usage_metadata VALUES (1772335156196, 1, '\x10fb97f29d0bfcb471ac17ee2c3776e9dd85c1be78df308e31aa6617446123dc', '{"n":14}');
INSERT INTO public.usage_metadata VALUES (1772336925225, 1, '\x75cbe72570b0d999ea8e248667e0d33114a8a4bac33d827b1698030902c92ee4', '{"n":15}');
INSERT INTO public.usage_metadata VALUES (1772338816256, 1, '\xafb354323bf2798fe6a3e04865a39f6d2f17a2181987ca31e91e09fef7dd840c', '{"n":16}');
INSERT INTO public.usage_metadata VALUES (1772340829289, 1, '\x6db880dde8b5b961d64a4e9896a60545e79d3905d83b1e6bb1447226f48cf56e', '{"n":17}');
INSERT INTO public.usage_metadata VALUES (1772342964324, 1, '\x08192816820ac0d2b30034ea14c521b59113c72e37ebaaca97479db795073e53', '{"n":18}');
INSERT INTO public.usage_metadata VALUES (1772345221361, 1, '\x81db02f48c6f71387c34dfabc3612fa91f1d1c17aa692e49164896095058e854', '{"n":19}');
INSERT INTO public.usage_metadata VALUES (1772347600400, 1, '\x781da84ec67ce89e3c4a587756f6c402e1a9fc8258032a309b70453a87c35f4e', '{"n":20}');


--
-- Data for Name: usage_meter; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_meter OVERRIDING SYSTEM VALUE VALUES (1, 'seats');
INSERT INTO public.usage_meter OVERRIDING SYSTEM VALUE VALUES (2, 'tokens');
INSERT INTO public.usage_meter OVERRIDING SYSTEM VALUE VALUES (3, 'users');
INSERT INTO public.usage_meter OVERRIDING SYSTEM VALUE VALUES (4, 'calls');


--
-- Data for Name: usage_outbox; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_period; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_period VALUES ('uprd_3bc864d678b120d548102135cf0e440f', 1, 1775001600000, 1777593600000, 1775001600000, 1777593600000, '{"plan":"pro","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"currency":"usd","baseAmount":2900,"rates":[{"meter":"tokens","where":{"model":"large"},"unitAmount":3,"perUnits":10},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"unitAmount":0,"flatAmount":0},{"upTo":null,"unitAmount":1,"flatAmount":0}],"perUnits":1},{"meter":"seats","unitAmount":500,"perUnits":1}],"quotas":[{"meter":"calls","limit":10,"per":"period","mode":"hard","thresholds":[80,100],"onFailure":"allow"}],"meters":{"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', NULL, NULL, NULL, 0, false, false);
INSERT INTO public.usage_period VALUES ('uprd_3903e854c68b72fd37cf2c7bb735b944', 1, 1772323200000, 1775001600000, 1772323200000, 1775001600000, '{"plan":"pro","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"currency":"usd","baseAmount":2900,"rates":[{"meter":"tokens","where":{"model":"large"},"unitAmount":3,"perUnits":10},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"unitAmount":0,"flatAmount":0},{"upTo":null,"unitAmount":1,"flatAmount":0}],"perUnits":1},{"meter":"seats","unitAmount":500,"perUnits":1}],"quotas":[{"meter":"calls","limit":10,"per":"period","mode":"hard","thresholds":[80,100],"onFailure":"allow"}],"meters":{"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', 1775088000000, 1775088000000, NULL, 2, false, false);
INSERT INTO public.usage_period VALUES ('uprd_a31278ddfe13322df0c7bd2ec3306d53', 2, 1772323200000, 1775001600000, 1772323200000, 1775001600000, '{"plan":"pro","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"currency":"usd","baseAmount":2900,"rates":[{"meter":"tokens","where":{"model":"large"},"unitAmount":3,"perUnits":10},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"unitAmount":0,"flatAmount":0},{"upTo":null,"unitAmount":1,"flatAmount":0}],"perUnits":1},{"meter":"seats","unitAmount":500,"perUnits":1}],"quotas":[{"meter":"calls","limit":10,"per":"period","mode":"hard","thresholds":[80,100],"onFailure":"allow"}],"meters":{"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', 1775088000000, NULL, NULL, 1, false, true);
INSERT INTO public.usage_period VALUES ('uprd_c2a3c112ba8df1544d6d584f65633fc9', 2, 1775001600000, 1775088000001, 1775001600000, 1777593600000, '{"plan":"pro","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"currency":"usd","baseAmount":2900,"rates":[{"meter":"tokens","where":{"model":"large"},"unitAmount":3,"perUnits":10},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"unitAmount":0,"flatAmount":0},{"upTo":null,"unitAmount":1,"flatAmount":0}],"perUnits":1},{"meter":"seats","unitAmount":500,"perUnits":1}],"quotas":[{"meter":"calls","limit":10,"per":"period","mode":"hard","thresholds":[80,100],"onFailure":"allow"}],"meters":{"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', 1775088000000, NULL, NULL, 1, true, true);


--
-- Data for Name: usage_problem; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_reservation; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_reservation VALUES ('ursv_911edccad9d403fa0b5701aa64e15422', 1, 4, 2, 1775088300000, NULL, NULL);


--
-- Data for Name: usage_result; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_result VALUES ('ures_cb489e176e9c8831001892b42e815e18', 'uprd_3903e854c68b72fd37cf2c7bb735b944', 0, 2, 37218787200021, '{"id":"ures_cb489e176e9c8831001892b42e815e18","version":1,"periodId":"uprd_3903e854c68b72fd37cf2c7bb735b944","revision":0,"subject":"cus_żółw","from":"2026-03-01T00:00:00.000Z","to":"2026-04-01T00:00:00.000Z","currency":"usd","terms":{"currency":"usd","baseAmount":2900,"rates":[{"meter":"tokens","where":{"model":"large"},"unitAmount":3,"perUnits":10},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"unitAmount":0,"flatAmount":0},{"upTo":null,"unitAmount":1,"flatAmount":0}],"perUnits":1},{"meter":"seats","unitAmount":500,"perUnits":1}],"quotas":[{"meter":"calls","limit":10,"per":"period","mode":"hard","thresholds":[80,100],"onFailure":"allow"}],"meters":{"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"lines":[{"type":"base","amount":2900},{"type":"usage","meter":"tokens","rate":0,"where":{"model":"large"},"quantity":192,"eventCount":3,"usageDigest":"usnap_83e543dda153e93fba1760e74812e82bc661b4a95135ad94a5a08fcfef5958e7","amount":57,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":192,"steps":[{"units":192,"unitAmount":3,"perUnits":10,"flatAmount":0}],"subtotal":57,"limitedBy":null}},{"type":"usage","meter":"tokens","rate":1,"where":null,"quantity":256,"eventCount":4,"usageDigest":"usnap_790a6cde2e84e6aafb9ec94b787b6c8e74cfab6d524ceef046113f640d088a3f","amount":156,"pricing":{"model":"graduated","netNegative":false,"includedUnits":0,"billableQuantity":256,"steps":[{"units":100,"unitAmount":0,"perUnits":1,"flatAmount":0},{"units":156,"unitAmount":1,"perUnits":1,"flatAmount":0}],"subtotal":156,"limitedBy":null}},{"type":"usage","meter":"seats","rate":2,"where":null,"aggregation":"max","quantity":134,"eventCount":7,"usageDigest":"usnap_ec8875adff25f15704d5c62888e2835179a85c00ee774cafc57da46661e968e8","amount":67000,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":134,"steps":[{"units":134,"unitAmount":500,"perUnits":1,"flatAmount":0}],"subtotal":67000,"limitedBy":null}},{"type":"usage","meter":"users","rate":null,"where":null,"aggregation":"unique","property":"user","quantity":4,"eventCount":7,"usageDigest":"usnap_b7a1d4966e38ce5993017bea1ea45ad6701a29234da876f652cd7394f7fd2b8e","amount":0,"pricing":null}],"total":70113,"closedAt":"2026-04-02T00:00:00.000Z","digest":"uper_d310ee4cc722609e9c482861c011d43dc99c1ce581cda0486bf8d3547e4aa80c"}');
INSERT INTO public.usage_result VALUES ('ures_4c572339a2c725421c54459fb42d4754', 'uprd_a31278ddfe13322df0c7bd2ec3306d53', 0, 2, 5316969600003, '{"id":"ures_4c572339a2c725421c54459fb42d4754","version":1,"periodId":"uprd_a31278ddfe13322df0c7bd2ec3306d53","revision":0,"subject":"cus_erased","from":"2026-03-01T00:00:00.000Z","to":"2026-04-01T00:00:00.000Z","currency":"usd","terms":{"currency":"usd","baseAmount":2900,"rates":[{"meter":"tokens","where":{"model":"large"},"unitAmount":3,"perUnits":10},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"unitAmount":0,"flatAmount":0},{"upTo":null,"unitAmount":1,"flatAmount":0}],"perUnits":1},{"meter":"seats","unitAmount":500,"perUnits":1}],"quotas":[{"meter":"calls","limit":10,"per":"period","mode":"hard","thresholds":[80,100],"onFailure":"allow"}],"meters":{"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"lines":[{"type":"base","amount":2900},{"type":"usage","meter":"tokens","rate":0,"where":{"model":"large"},"quantity":148,"eventCount":1,"usageDigest":"usnap_cc8c18572513e2a5725b0e0b8ee05b8ed6b661e5a827e583845dcd4c991daa72","amount":44,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":148,"steps":[{"units":148,"unitAmount":3,"perUnits":10,"flatAmount":0}],"subtotal":44,"limitedBy":null}},{"type":"usage","meter":"tokens","rate":1,"where":null,"quantity":0,"eventCount":0,"usageDigest":"usnap_0be6f629406b4178e114b6164dc1f06224c26c4c4af4735293319fad1e22cf58","amount":0,"pricing":{"model":"graduated","netNegative":false,"includedUnits":0,"billableQuantity":0,"steps":[{"units":0,"unitAmount":0,"perUnits":1,"flatAmount":0}],"subtotal":0,"limitedBy":null}},{"type":"usage","meter":"seats","rate":2,"where":null,"aggregation":"max","quantity":155,"eventCount":1,"usageDigest":"usnap_974c589f1339f9418e4f8648324b6a4c91010edcc10e6cb28e5af55f206c3dd4","amount":77500,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":155,"steps":[{"units":155,"unitAmount":500,"perUnits":1,"flatAmount":0}],"subtotal":77500,"limitedBy":null}},{"type":"usage","meter":"users","rate":null,"where":null,"aggregation":"unique","property":"user","quantity":1,"eventCount":1,"usageDigest":"usnap_022e656f7afd26f7c36fca30a82e6d36f191025efdfb45db81f7ab57341ec724","amount":0,"pricing":null}],"total":80444,"closedAt":"2026-04-02T00:00:00.000Z","digest":"uper_ce0ac235549f8835aa882029614a7980d1331ca2eee4f7f24601dac373550452"}');
INSERT INTO public.usage_result VALUES ('ures_0076fdaec80f145338bd6f2247273cdf', 'uprd_3903e854c68b72fd37cf2c7bb735b944', 1, 5, 40768963200028, '{"id":"ures_0076fdaec80f145338bd6f2247273cdf","version":1,"periodId":"uprd_3903e854c68b72fd37cf2c7bb735b944","revision":1,"subject":"cus_żółw","from":"2026-03-01T00:00:00.000Z","to":"2026-04-01T00:00:00.000Z","currency":"usd","terms":{"currency":"usd","baseAmount":2900,"rates":[{"meter":"tokens","where":{"model":"large"},"unitAmount":3,"perUnits":10},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"unitAmount":0,"flatAmount":0},{"upTo":null,"unitAmount":1,"flatAmount":0}],"perUnits":1},{"meter":"seats","unitAmount":500,"perUnits":1}],"quotas":[{"meter":"calls","limit":10,"per":"period","mode":"hard","thresholds":[80,100],"onFailure":"allow"}],"meters":{"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"lines":[{"type":"usage","meter":"tokens","rate":0,"where":{"model":"large"},"quantity":-10,"eventCount":1,"usageDigest":"usnap_56786d97d628c4a9b24ec430084b3704651eb3138e2da05b2168f8a0bdfd2365","amount":-3,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":182,"steps":[{"units":182,"unitAmount":3,"perUnits":10,"flatAmount":0}],"subtotal":54,"limitedBy":null},"cumulative":{"quantity":182,"eventCount":4,"amount":54}},{"type":"usage","meter":"tokens","rate":1,"where":null,"quantity":0,"eventCount":0,"usageDigest":"usnap_790a6cde2e84e6aafb9ec94b787b6c8e74cfab6d524ceef046113f640d088a3f","amount":0,"pricing":{"model":"graduated","netNegative":false,"includedUnits":0,"billableQuantity":256,"steps":[{"units":100,"unitAmount":0,"perUnits":1,"flatAmount":0},{"units":156,"unitAmount":1,"perUnits":1,"flatAmount":0}],"subtotal":156,"limitedBy":null},"cumulative":{"quantity":256,"eventCount":4,"amount":156}},{"type":"usage","meter":"seats","rate":2,"where":null,"aggregation":"max","quantity":-21,"eventCount":1,"usageDigest":"usnap_cb286c50bce9f453e668fd0ba8e34517ff7014dd0cbe49496eab7c0e092b288f","amount":-10500,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":113,"steps":[{"units":113,"unitAmount":500,"perUnits":1,"flatAmount":0}],"subtotal":56500,"limitedBy":null},"cumulative":{"quantity":113,"eventCount":8,"amount":56500}},{"type":"usage","meter":"users","rate":null,"where":null,"aggregation":"unique","property":"user","quantity":0,"eventCount":0,"usageDigest":"usnap_b7a1d4966e38ce5993017bea1ea45ad6701a29234da876f652cd7394f7fd2b8e","amount":0,"pricing":null,"cumulative":{"quantity":4,"eventCount":7,"amount":0}}],"total":-10503,"closedAt":"2026-04-02T00:00:00.000Z","digest":"uper_31c52becad31b2186851ce9a55d600429b453278aedbc1fa970d87b09e26627d"}');
INSERT INTO public.usage_result VALUES ('ures_52b28f97c8ab90d01a59191d19ad7eef', 'uprd_c2a3c112ba8df1544d6d584f65633fc9', 0, 6, 0, '{"id":"ures_52b28f97c8ab90d01a59191d19ad7eef","version":1,"periodId":"uprd_c2a3c112ba8df1544d6d584f65633fc9","revision":0,"subject":"cus_erased","from":"2026-04-01T00:00:00.000Z","to":"2026-04-02T00:00:00.001Z","currency":"usd","terms":{"currency":"usd","baseAmount":2900,"rates":[{"meter":"tokens","where":{"model":"large"},"unitAmount":3,"perUnits":10},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"unitAmount":0,"flatAmount":0},{"upTo":null,"unitAmount":1,"flatAmount":0}],"perUnits":1},{"meter":"seats","unitAmount":500,"perUnits":1}],"quotas":[{"meter":"calls","limit":10,"per":"period","mode":"hard","thresholds":[80,100],"onFailure":"allow"}],"meters":{"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"lines":[{"type":"base","amount":2900},{"type":"usage","meter":"tokens","rate":0,"where":{"model":"large"},"quantity":0,"eventCount":0,"usageDigest":"usnap_599f493d4205152ced1bc52c5f15d7647b00f2ac7861f8fb85a3fce85e90b91f","amount":0,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":0,"steps":[{"units":0,"unitAmount":3,"perUnits":10,"flatAmount":0}],"subtotal":0,"limitedBy":null}},{"type":"usage","meter":"tokens","rate":1,"where":null,"quantity":0,"eventCount":0,"usageDigest":"usnap_c115f2fceec4d599e2fa5efe81ab9d3050281c52330dc87316e8675c4b92fd4f","amount":0,"pricing":{"model":"graduated","netNegative":false,"includedUnits":0,"billableQuantity":0,"steps":[{"units":0,"unitAmount":0,"perUnits":1,"flatAmount":0}],"subtotal":0,"limitedBy":null}},{"type":"usage","meter":"seats","rate":2,"where":null,"aggregation":"max","quantity":0,"eventCount":0,"usageDigest":"usnap_d3e3b1356282489c4ec0414991b4c56d6fe59f648872feeaaf3065000cb384a1","amount":0,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":0,"steps":[{"units":0,"unitAmount":500,"perUnits":1,"flatAmount":0}],"subtotal":0,"limitedBy":null}}],"total":2900,"closedAt":"2026-04-02T00:00:00.000Z","digest":"uper_b3a5a319af9cacf718a452e59e7ca06d7c91ddc36c8145e5eefbeded98df0a55"}');


--
-- Data for Name: usage_result_state; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (1, 'ures_cb489e176e9c8831001892b42e815e18', NULL, NULL, '\x0000006c00078318fc9d0311ce1e00ca726ffbf796955d9bd5122dd71e700d1e0e93bdbf03114806000783191cdcf8f765c313db978cdf0f531def6a200dcf731950a18eac00c53f5af5275c0007831b622ea986fb349b7bc696806beb749eec23201802aafe6d62c9876ec999bbda600000006c00078318c98e725e092e701fa22137a1e3404fca325ad938a8f9d527c37ed8276c3724b20007831a7d80a346b47a5bce4fb71739238bb74293f2a671fcc04348c8fd1d8f4774e85a0007831d5873fd17159159fef4b3920e156d579be88a1eb7e9961fd0d47d7575605454b0000000b4000783181e1c73f27b1707661e60466ecde0d55bd21bfc81f7c2a9b4f334164490502e95000783195aa4361cbaf57944851ee997b29ba8bc44d2371cc7e7aa869a53440e4836419c0007831a1926decc0a1a0519f74fb261967522a2fe6bd7cefae89eb781386d2f3413ccec0007831cbf000546051ace628f7f70b937791971840474eb26f94ce4e36725b56d4b92560007831ee5f2f0cb38ec37caa7e309ab5acaefcef5c1b4073c8d49ee7e6bbf3d0f8387da000000d8000783184c198792b6413c61e92a273850ed12961429ffced316991a064c9cfd607585bc00078319726b7aa3f3570976008019087d47b05cb4aafb383117e24f86a4d7134f7cb1560007831a1cc9513b6462c6f62d85f2f2441779fabeb40e86fe5b622c7e3ee64a8c5c7f950007831bb5c4b3389649252916a2eeb633f6cf0761ef0ac772721cb7d4b0c9c09345b47b0007831c1de6b918afc0f21611a078690981c36eb470e6d352f3b4e61a33f62122fcfe510007831e3622613ff96718614d98cbf7e572370f428ec9679c31942173cdfcc50c3b1bcd');
INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (3, 'ures_0076fdaec80f145338bd6f2247273cdf', NULL, NULL, '\x0000006c00078318a65bf145e99cef334766e4551efe12e973d3cd68ab9df7f88ca0e7cfa0b10fa4000783191cdcf8f765c313db978cdf0f531def6a200dcf731950a18eac00c53f5af5275c0007831b622ea986fb349b7bc696806beb749eec23201802aafe6d62c9876ec999bbda600000006c00078318c98e725e092e701fa22137a1e3404fca325ad938a8f9d527c37ed8276c3724b20007831a7d80a346b47a5bce4fb71739238bb74293f2a671fcc04348c8fd1d8f4774e85a0007831d5873fd17159159fef4b3920e156d579be88a1eb7e9961fd0d47d7575605454b0000000b4000783181e1c73f27b1707661e60466ecde0d55bd21bfc81f7c2a9b4f334164490502e95000783195aa4361cbaf57944851ee997b29ba8bc44d2371cc7e7aa869a53440e4836419c0007831a1926decc0a1a0519f74fb261967522a2fe6bd7cefae89eb781386d2f3413ccec0007831cbf000546051ace628f7f70b937791971840474eb26f94ce4e36725b56d4b92560007831e70e1eed7ba6fddcacd39d3a058dd8d796547513bae84474b1071e97944163a92000000d8000783184c198792b6413c61e92a273850ed12961429ffced316991a064c9cfd607585bc00078319726b7aa3f3570976008019087d47b05cb4aafb383117e24f86a4d7134f7cb1560007831a1cc9513b6462c6f62d85f2f2441779fabeb40e86fe5b622c7e3ee64a8c5c7f950007831bb5c4b3389649252916a2eeb633f6cf0761ef0ac772721cb7d4b0c9c09345b47b0007831c1de6b918afc0f21611a078690981c36eb470e6d352f3b4e61a33f62122fcfe510007831e3622613ff96718614d98cbf7e572370f428ec9679c31942173cdfcc50c3b1bcd');
INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (2, 'ures_4c572339a2c725421c54459fb42d4754', NULL, NULL, NULL);
INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (4, 'ures_52b28f97c8ab90d01a59191d19ad7eef', NULL, NULL, NULL);


--
-- Data for Name: usage_sink_commit; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_sink_deletion; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_sink_epoch; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_sink_meter; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_subject; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_subject OVERRIDING SYSTEM VALUE VALUES (2, '\x8b9d5749ca041f988ccb39a440151a4a881165f042ebf328cb2437aea9a1fdd0', NULL, 1775088000001, NULL, NULL);
INSERT INTO public.usage_subject OVERRIDING SYSTEM VALUE VALUES (1, '\x9892ed1484cc255bb3d0230d73d3a145c6808e295a5332ef6a935a0a0cc3b849', 'cus_żółw', NULL, NULL, NULL);


--
-- Data for Name: usage_subscription; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_subscription VALUES (1, 'cus_żółw', '{"plan":"pro","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"currency":"usd","baseAmount":2900,"rates":[{"meter":"tokens","where":{"model":"large"},"unitAmount":3,"perUnits":10},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"unitAmount":0,"flatAmount":0},{"upTo":null,"unitAmount":1,"flatAmount":0}],"perUnits":1},{"meter":"seats","unitAmount":500,"perUnits":1}],"quotas":[{"meter":"calls","limit":10,"per":"period","mode":"hard","thresholds":[80,100],"onFailure":"allow"}],"meters":{"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', 1777593600000, 1777593600000);


--
-- Data for Name: usage_survey; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Name: usage_meter_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_meter_id_seq', 4, true);


--
-- Name: usage_outbox_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_outbox_id_seq', 4, true);


--
-- Name: usage_problem_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_problem_id_seq', 1, false);


--
-- Name: usage_result_state_position_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_result_state_position_seq', 4, true);


--
-- Name: usage_sequence; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_sequence', 7, true);


--
-- Name: usage_sink_insert; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_sink_insert', 1, false);


--
-- Name: usage_subject_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_subject_id_seq', 2, true);


--
-- Name: usage_counter usage_counter_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_counter
    ADD CONSTRAINT usage_counter_pkey PRIMARY KEY (meter_id, subject_id, to_ms, from_ms, per);


--
-- Name: usage_day usage_day_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_day
    ADD CONSTRAINT usage_day_pkey PRIMARY KEY (day, meter_id, writer);


--
-- Name: usage_erased_key usage_erased_key_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_erased_key
    ADD CONSTRAINT usage_erased_key_pkey PRIMARY KEY (subject_id, fingerprint);


--
-- Name: usage_grant usage_grant_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_grant
    ADD CONSTRAINT usage_grant_pkey PRIMARY KEY (subject_id, key);


--
-- Name: usage_home usage_home_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_home
    ADD CONSTRAINT usage_home_pkey PRIMARY KEY (meter);


--
-- Name: usage_hour usage_hour_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_hour
    ADD CONSTRAINT usage_hour_pkey PRIMARY KEY (subject_id, meter_id, hour);


--
-- Name: usage_metadata usage_metadata_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_metadata
    ADD CONSTRAINT usage_metadata_pkey PRIMARY KEY (subject_id, occurred_ms, key);


--
-- Name: usage_meter usage_meter_name_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_meter
    ADD CONSTRAINT usage_meter_name_key UNIQUE (name);


--
-- Name: usage_meter usage_meter_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_meter
    ADD CONSTRAINT usage_meter_pkey PRIMARY KEY (id);


--
-- Name: usage_outbox usage_outbox_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_outbox
    ADD CONSTRAINT usage_outbox_pkey PRIMARY KEY (id);


--
-- Name: usage_period usage_period_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_period
    ADD CONSTRAINT usage_period_pkey PRIMARY KEY (id);


--
-- Name: usage_problem usage_problem_fingerprint_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_problem
    ADD CONSTRAINT usage_problem_fingerprint_key UNIQUE (fingerprint);


--
-- Name: usage_problem usage_problem_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_problem
    ADD CONSTRAINT usage_problem_pkey PRIMARY KEY (id);


--
-- Name: usage_reservation usage_reservation_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_reservation
    ADD CONSTRAINT usage_reservation_key_key UNIQUE (key);


--
-- Name: usage_reservation usage_reservation_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_reservation
    ADD CONSTRAINT usage_reservation_pkey PRIMARY KEY (id);


--
-- Name: usage_result usage_result_period_id_revision_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_result
    ADD CONSTRAINT usage_result_period_id_revision_key UNIQUE (period_id, revision);


--
-- Name: usage_result usage_result_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_result
    ADD CONSTRAINT usage_result_pkey PRIMARY KEY (id);


--
-- Name: usage_result_state usage_result_state_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_result_state
    ADD CONSTRAINT usage_result_state_pkey PRIMARY KEY ("position");


--
-- Name: usage_result_state usage_result_state_result_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_result_state
    ADD CONSTRAINT usage_result_state_result_id_key UNIQUE (result_id);


--
-- Name: usage_sink_deletion usage_sink_deletion_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_sink_deletion
    ADD CONSTRAINT usage_sink_deletion_pkey PRIMARY KEY (sequence);


--
-- Name: usage_sink_meter usage_sink_meter_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_sink_meter
    ADD CONSTRAINT usage_sink_meter_pkey PRIMARY KEY (sink, subject_id, meter_id);


--
-- Name: usage_subject usage_subject_hash_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_subject
    ADD CONSTRAINT usage_subject_hash_key UNIQUE (hash);


--
-- Name: usage_subject usage_subject_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_subject
    ADD CONSTRAINT usage_subject_pkey PRIMARY KEY (id);


--
-- Name: usage_subscription usage_subscription_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_subscription
    ADD CONSTRAINT usage_subscription_pkey PRIMARY KEY (subject_id);


--
-- Name: usage_survey usage_survey_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_survey
    ADD CONSTRAINT usage_survey_pkey PRIMARY KEY (month_ms);


--
-- Name: usage_counter_end; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_counter_end ON public.usage_counter USING btree (to_ms) WHERE (subject_id > 0);


--
-- Name: usage_hour_meter; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_hour_meter ON public.usage_hour USING btree (meter_id, hour) WHERE (subject_id > 0);


--
-- Name: usage_hour_unhashed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_hour_unhashed ON public.usage_hour USING btree (hour) WHERE (hash IS NULL);


--
-- Name: usage_inbox_subject; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_inbox_subject ON public.usage_inbox USING btree (hashtext(subject));


--
-- Name: usage_log_corrections; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_log_corrections ON public.usage_log USING btree (subject_id, meter_id, occurred_ms) WHERE (strpos(properties, '"correction_of":'::text) > 0);


--
-- Name: usage_log_key; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX usage_log_key ON public.usage_log USING btree (key);


--
-- Name: usage_log_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_log_time ON public.usage_log USING btree (subject_id, meter_id, occurred_ms);


--
-- Name: usage_period_closed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_period_closed ON public.usage_period USING btree (from_ms, id) WHERE (closed_ms IS NOT NULL);


--
-- Name: usage_period_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_period_due ON public.usage_period USING btree (to_ms, id) WHERE ((closed_ms IS NULL) AND (choice IS NOT NULL));


--
-- Name: usage_period_invoiced; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_period_invoiced ON public.usage_period USING btree (from_ms, id) WHERE ((closed_ms IS NOT NULL) AND (uninvoiced = 0));


--
-- Name: usage_period_late; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_period_late ON public.usage_period USING btree (to_ms, id) WHERE ((closed_ms IS NOT NULL) AND (late_sequence IS NOT NULL));


--
-- Name: usage_period_start; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_period_start ON public.usage_period USING btree (from_ms, id);


--
-- Name: usage_period_subject; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_period_subject ON public.usage_period USING btree (subject_id, to_ms);


--
-- Name: usage_period_uninvoiced; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_period_uninvoiced ON public.usage_period USING btree (from_ms, id) WHERE (uninvoiced <> 0);


--
-- Name: usage_problem_kind; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_problem_kind ON public.usage_problem USING btree (kind, id);


--
-- Name: usage_reservation_end; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_reservation_end ON public.usage_reservation USING btree (expires_ms) WHERE (subject_id > 0);


--
-- Name: usage_reservation_held; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_reservation_held ON public.usage_reservation USING btree (subject_id, meter_id, expires_ms) WHERE (settled_ms IS NULL);


--
-- Name: usage_result_uninvoiced; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_result_uninvoiced ON public.usage_result_state USING btree ("position") WHERE (invoiced_ms IS NULL);


--
-- Name: usage_sink_deletion_pending; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_sink_deletion_pending ON public.usage_sink_deletion USING btree (subject) WHERE pending;


--
-- Name: usage_subscription_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_subscription_due ON public.usage_subscription USING btree (next_ms, subject_id);


--
-- Name: usage_log usage_log_append_only; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_append_only BEFORE DELETE OR UPDATE ON public.usage_log FOR EACH ROW EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_log usage_log_lower_days; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_lower_days AFTER DELETE ON public.usage_log REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.usage_count_days();


--
-- Name: usage_log usage_log_no_truncate; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_no_truncate BEFORE TRUNCATE ON public.usage_log FOR EACH STATEMENT EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_log usage_log_raise_counters; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_raise_counters AFTER INSERT ON public.usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION public.usage_raise_counters();


--
-- Name: usage_log usage_log_raise_days; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_raise_days AFTER INSERT ON public.usage_log REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.usage_count_days();


--
-- Name: usage_log usage_log_refuse_moved; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_refuse_moved AFTER INSERT ON public.usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION public.usage_refuse_moved();


--
-- Name: usage_log usage_log_roll_up; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_roll_up AFTER INSERT ON public.usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION public.usage_roll_up();


--
-- Name: calls usage_metered_c8e1b07e7980f885; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_metered_c8e1b07e7980f885 AFTER INSERT ON public.calls REFERENCING NEW TABLE AS inserted FOR EACH STATEMENT EXECUTE FUNCTION public.usage_metered_c8e1b07e7980f885();


--
-- Name: usage_result usage_result_append_only; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_result_append_only BEFORE DELETE OR UPDATE ON public.usage_result FOR EACH ROW EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_result usage_result_no_truncate; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_result_no_truncate BEFORE TRUNCATE ON public.usage_result FOR EACH STATEMENT EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_sink_commit usage_sink_commit_no_truncate; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_sink_commit_no_truncate BEFORE TRUNCATE ON public.usage_sink_commit FOR EACH STATEMENT EXECUTE FUNCTION public.usage_refuse_change();


--
-- PostgreSQL database dump complete
--

\unrestrict S6zdr1183iHSzgqMcxBM7gMkFLTZxFNoo21HNmkl4KXghRQhwtv1JFeohwS9HMn

