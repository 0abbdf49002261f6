--
-- PostgreSQL database dump
--

\restrict uZW7JeDCpIO5IE2KbmBA5GrOKCvmNxSLpzhgyEl2jqfzpuf379Jjia8luv9QtVt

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

--
-- Name: medusa_usage; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA medusa_usage;


--
-- Name: usage_line_hour; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.usage_line_hour AS (
	line integer,
	hour integer,
	event_count bigint,
	total numeric,
	first_ms bigint,
	last_ms bigint,
	last_sequence bigint,
	arrivals numeric,
	hash bytea
);


--
-- Name: usage_line_index; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.usage_line_index AS (
	names text[],
	numbers jsonb
);


--
-- Name: usage_lines; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.usage_lines AS (
	hash text,
	aggregation text,
	property text,
	names text[],
	indexes public.usage_line_index[],
	starts bigint[],
	ends bigint[],
	otherwise integer
);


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
	behind boolean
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
	with_hours boolean,
	from_rows boolean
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
-- Name: usage_cache_lock(integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_cache_lock(of_subject integer) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$ select ('usage_line_total'::regclass::oid::bigint << 31) + of_subject % 128 $$;


--
-- Name: usage_cache_property_hours(text, text[], integer, integer, integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_cache_property_hours(meter text, of_names text[], from_hour integer, to_hour integer, at_most integer) RETURNS integer
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  of_meter integer := usage_meter_id(meter);
  one record;
  reached integer;
begin
  for one in
    with lacking as (
      select *, sum(event_count) over (order by hour desc rows unbounded preceding) - event_count as events_before
      from usage_meter_hours(of_meter) h
      where h.hour >= from_hour and h.hour < to_hour and h.event_count >= usage_worth_caching() and not exists (
        select from usage_property_hour p
        where (p.subject_id, p.meter_id, p.hour, p.names) = (h.subject_id, h.meter_id, h.hour, of_names)
          and (p.event_count, p.last_sequence) = (h.event_count, h.last_sequence) offset 0)
      limit at_most / usage_worth_caching()
    )
    select h.subject_id, h.hour, h.first_ms, h.last_sequence, p as totals
    from lacking h, usage_hour_by_property(h.subject_id, of_meter, h.hour, of_names) p
    where h.events_before < at_most and (p.event_count, p.last_sequence) = (h.event_count, h.last_sequence)
    -- Sorting means that every event has been read before the first lock is taken.
    order by h.subject_id
  loop
    continue when not usage_may_cache(one.subject_id, of_meter, one.first_ms, one.last_sequence);
    delete from usage_property_hour p
    where (p.subject_id, p.meter_id, p.hour, p.names) = (one.subject_id, of_meter, one.hour, of_names);
    insert into usage_property_hour select (one.totals).*;
    reached := least(reached, one.hour);
  end loop;
  return reached;
end $$;


--
-- Name: usage_cells(public.usage_selection, bigint[], boolean, text[], boolean); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_cells(s public.usage_selection, edges bigint[], by_subject boolean, by_properties text[], by_source boolean DEFAULT false) RETURNS TABLE(bucket integer, subject_id integer, source text, group_values jsonb, total numeric, event_count bigint)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$
declare
  meter integer := usage_meter_id(s.meter);
  subject_ids integer[];
  names text[] := by_properties || array(select jsonb_object_keys(f) from unnest(array_prepend(s.wanted, s.unwanted)) f);
  stands text := 'true';
  from_caches boolean;
begin
  if s.aggregation <> 'sum' then
    subject_ids := usage_subjects_in(s);
    if exists (select from usage_voided(subject_ids, meter, s)) then
      stands := '(l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided($1, $2, $3))';
    end if;
  end if;
  from_caches := s.aggregation in ('sum', 'max') and stands = 'true' and not by_source and s.from_rows is not true;
  if not from_caches then subject_ids := coalesce(subject_ids, usage_subjects_in(s)); end if;

  -- The query looks the subject up itself. Given its id, the planner might pick the index of all subjects' hours.
  return query execute format(
    'select %s, %s, %s, jsonb_build_array(%s), %s having count(*) > 0',
    case when cardinality(edges) <= 2 then '0'
      when from_caches then 'l.bucket - 1' else 'width_bucket(l.occurred_ms, $4) - 1' end,
    case when by_subject then 'l.subject_id' else 'null::integer' end,
    case when by_source then 'l.source' else 'null::text' end,
    (select string_agg(format($value$nullif(l.properties, '')::jsonb -> %L$value$, name), ', ')
     from unnest(by_properties) as name),
    concat(
      case when from_caches then format(
        '%s::numeric, sum(l.event_count)::bigint from usage_parts(usage_subject_id(($3).subject), $2, $3, $4, $5) l',
        case s.aggregation when 'sum' then 'sum(l.total)' else 'max(l.largest)' end)
      else format(
        'coalesce(%s, 0)::numeric, count(*) from unnest($1) as id,
          usage_rows(id, $2, ($3).from_ms, ($3).to_ms, ($3).before, ($3).wanted, ($3).unwanted) l',
        format(case s.aggregation
          when 'sum' then 'sum(l.quantity)'
          when 'max' then 'max(l.quantity) filter (where %s)'
          when 'latest' then '(array_agg(l.quantity order by l.occurred_ms desc, l.key desc) filter (where %s))[1]'
          when 'unique' then $count$count(distinct
            nullif((nullif(l.properties, '')::jsonb -> ($3).property)::text, 'null') collate "C") filter (where %s)$count$
        end, stands)) end,
      case when cardinality(edges) > 2 or by_subject or by_source or cardinality(by_properties) > 0
        then ' group by 1, 2, 3, 4' end)
  ) using subject_ids, meter, s, edges, names;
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
-- Name: usage_credit_book(integer, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_credit_book(of_subject integer, instant bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  pending json := usage_pending_usage(of_subject, instant);
  held text[] := array(select value ->> 'periodId' from json_array_elements(pending));
  rated_from bigint;
begin
  select min(case when to_ms > instant then least(quota_from_ms, from_ms) else from_ms end) into rated_from
  from usage_period where subject_id = of_subject and not erased
    and (closed_ms is null or late_sequence is not null or to_ms > instant or id = any (held));
  return json_build_object(
    'subjectId', of_subject,
    'subject', (select name from usage_subject where id = of_subject),
    'stamp', (select stamp from usage_wallet where subject_id = of_subject),
    'pending', coalesce(pending, '[]'),
    'granted', array(
      select json_build_object('id', id, 'source', 'granted', 'amount', amount, 'currency', currency, 'paid', paid,
        'grantedAt', granted_ms, 'effectiveAt', effective_ms, 'expiresAt', expires_ms, 'voids', array(
          select json_build_object('at', at_ms, 'amount', v.amount) from usage_credit_void v where credit_id = c.id order by at_ms))
      from usage_credit c where subject_id = of_subject order by position),
    'draws', array(
      select json_build_object('creditId', credit_id, 'periodFrom', period_from_ms, 'amount', sum(amount))
      from usage_credit_draw where subject_id = of_subject group by credit_id, period_from_ms),
    'periods', array(
      select json_build_object('id', id, 'from', from_ms, 'to', to_ms, 'countsFrom', quota_from_ms,
        'scheduledTo', quota_to_ms, 'closedAt', closed_ms, 'late', closed_ms is not null and late_sequence is not null,
        'erased', erased, 'inputs', inputs, 'assignment', case when to_ms > rated_from then choice end,
        'terms', case when to_ms > rated_from then terms end,
        'currency', case when inputs -> 'included' is not null then terms ->> 'currency' end)
      from usage_period where subject_id = of_subject order by to_ms));
end $$;


--
-- Name: usage_line_total; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_line_total (
    subject_id integer NOT NULL,
    meter_id integer NOT NULL,
    from_ms bigint NOT NULL,
    to_ms bigint NOT NULL,
    event_count bigint NOT NULL,
    last_sequence bigint NOT NULL,
    stored_day integer NOT NULL,
    lines_hash text NOT NULL COLLATE pg_catalog."C",
    totals numeric[] NOT NULL,
    event_counts bigint[] NOT NULL,
    lines jsonb NOT NULL
)
WITH (fillfactor='70');


--
-- Name: usage_current_line_totals(integer, integer, public.usage_selection, public.usage_lines); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_current_line_totals(of_subject integer, of_meter integer, s public.usage_selection, lines public.usage_lines, OUT kept public.usage_line_total, OUT first_ms bigint, OUT is_new boolean) RETURNS record
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  first_hour integer := s.from_ms / 3600000;
  last_hour integer := (s.to_ms - 1) / 3600000;
  line_count integer := cardinality(lines.starts);
  edges bigint[];
  from_caches boolean;
  logged record;
  kept_sequence bigint;
  missing bigint;
  one record;
begin
  select * into kept from usage_line_total t
  where (t.subject_id, t.meter_id, t.from_ms, t.to_ms, t.lines_hash) = (of_subject, of_meter, s.from_ms, s.to_ms, lines.hash);
  kept.lines := null;
  kept_sequence := kept.last_sequence;
  select coalesce(sum(h.event_count), 0)::bigint as event_count, max(h.last_sequence) as last_sequence,
    min(h.first_ms) as first_ms, array_agg(h) filter (where h.last_sequence > kept_sequence) as changed
  into logged from usage_hour h
  where h.subject_id = of_subject and h.meter_id = of_meter and h.hour between first_hour and last_hour;

  first_ms := logged.first_ms;
  missing := logged.event_count - kept.event_count;
  is_new := (kept.event_count, kept.last_sequence) is distinct from (logged.event_count, logged.last_sequence);
  if not is_new then return; end if;

  -- After a long pause it is quicker to start again, if the hourly caches then leave fewer events to read.
  if missing > 5000 and (cardinality(lines.names) = 0 or missing > logged.event_count - (
    select sum(event_count) from (
      select max(p.event_count) as event_count from usage_property_hour p
      where p.subject_id = of_subject and p.meter_id = of_meter and p.hour between first_hour and last_hour
        and p.names @> lines.names collate "C" and p.combinations is not null group by p.hour) hours)) then
    missing := null;
  end if;

  if lines.aggregation = 'sum' and missing > 0 then
    for one in
      select line, sum(quantity) as total, count(*) as event_count
      from (
        -- New events are mostly the last of their hour, and the search stops once it has found them all.
        select l.* from (select * from unnest(logged.changed) order by event_count) h, lateral (
          select occurred_ms, quantity, properties from usage_log l
          where l.subject_id = of_subject and l.meter_id = of_meter and l.occurred_ms between h.first_ms and h.last_ms
            and l.sequence > kept_sequence order by l.occurred_ms desc) l
        limit missing) e
      left join usage_line_of(e.properties, e.occurred_ms, lines) on e.occurred_ms >= s.from_ms and e.occurred_ms < s.to_ms
      group by line
    loop
      missing := missing - one.event_count;
      continue when one.line is null;
      kept.totals[one.line] := kept.totals[one.line] + one.total;
      kept.event_counts[one.line] := kept.event_counts[one.line] + one.event_count;
    end loop;
  else
    missing := null;
  end if;

  -- Some stay missing when a meter has moved here, since its events keep their old sequence numbers.
  if missing is distinct from 0 then
    kept := (of_subject, of_meter, s.from_ms, s.to_ms, null, null, null, lines.hash,
      array_fill(0, array[line_count]), array_fill(0, array[line_count]), null);
    if logged.event_count = 0 then
      is_new := false;
      return;
    end if;
    edges := array(select distinct edge from unnest(s.from_ms || lines.starts || lines.ends) as edge
      where edge is not null order by edge);
    from_caches := lines.aggregation = 'sum';
    if lines.aggregation = 'max' then
      from_caches := not exists (select from usage_voided(array[of_subject], of_meter, s));
    end if;
    for one in
      select line, case lines.aggregation when 'sum' then sum(p.total) else max(p.largest) end as total,
        sum(p.event_count) as event_count
      from usage_parts(of_subject, of_meter, s, edges, lines.names) p, usage_line_of(p.properties, edges[p.bucket], lines)
      where from_caches and line is not null group by line
      union all
      select * from usage_total_lines_from_rows(of_subject, of_meter, s, lines) where not from_caches
    loop
      kept.totals[one.line] := one.total;
      kept.event_counts[one.line] := one.event_count;
    end loop;
  end if;
  kept.event_count := logged.event_count;
  kept.last_sequence := logged.last_sequence;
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
-- Name: usage_group_values(text, text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_group_values(properties text, names text[]) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  select case when cardinality(names) = 0 then '[]'
    else (select jsonb_agg(nullif(properties, '')::jsonb -> name order by n) from unnest(names) with ordinality as t(name, n)) end
$$;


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
      select occurred_ms, quantity, sequence, recorded_ms, usage_leaf(occurred_ms, key, quantity, source, properties) as leaf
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
  return query
    select * from usage_hash_share(of_subject, of_meter, hours, s, 1)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 2)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 3)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 4)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 5)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 6)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 7)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 8);
end $$;


--
-- Name: usage_hash_lines(integer, integer, bigint, public.usage_lines, bigint[], integer, integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_hash_lines(of_subject integer, of_meter integer, before bigint, lines public.usage_lines, edges bigint[], share integer, step integer) RETURNS SETOF public.usage_line_hour
    LANGUAGE plpgsql STABLE COST 1e+08 ROWS 100 PARALLEL SAFE
    SET enable_hashagg TO 'off'
    AS $$
begin
  for i in share..cardinality(edges) - 1 by step loop
    return query
      select line, hour, sum(event_count)::bigint, sum(total), min(first_ms), max(last_ms), max(last_sequence),
        sum(arrivals), sha256(string_agg(hash, ''))
      from (
        select line, hour, count(*) as event_count, sum(quantity) as total, min(occurred_ms) as first_ms,
          max(occurred_ms) as last_ms, max(sequence) as last_sequence, sum(sequence + recorded_ms) as arrivals,
          sha256(string_agg(leaf, '\x0a')) as hash
        from (
          select line, (occurred_ms / 3600000)::integer as hour, occurred_ms / 60000 as minute, occurred_ms, quantity,
            sequence, recorded_ms, usage_leaf(occurred_ms, key, quantity, source, properties) as leaf
          from usage_rows(of_subject, of_meter, edges[i], edges[i + 1], before, null, null) l,
            usage_line_of(l.properties, l.occurred_ms, lines)
          order by line, hour, minute, leaf
        ) leaves group by line, hour, minute order by line, hour, minute
      ) minutes group by line, hour;
  end loop;
end $$;


--
-- Name: usage_hash_lines_in_parallel(integer, integer, bigint, public.usage_lines, bigint[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_hash_lines_in_parallel(of_subject integer, of_meter integer, before bigint, lines public.usage_lines, edges bigint[]) RETURNS SETOF public.usage_line_hour
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return query
    select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 1, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 2, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 3, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 4, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 5, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 6, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 7, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 8, 8);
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
-- Name: usage_property_hour; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_property_hour (
    subject_id integer NOT NULL,
    meter_id integer NOT NULL,
    hour integer NOT NULL,
    names text[] NOT NULL COLLATE pg_catalog."C",
    event_count bigint NOT NULL,
    last_sequence bigint NOT NULL,
    combinations text[] COLLATE pg_catalog."C",
    totals numeric[],
    event_counts bigint[],
    largest bigint[]
);


--
-- Name: usage_hour_by_property(integer, integer, integer, text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_hour_by_property(of_subject integer, of_meter integer, of_hour integer, names text[]) RETURNS SETOF public.usage_property_hour
    LANGUAGE sql STABLE
    AS $$
  with cells as (
    select usage_values(nullif(properties, '')::json, names) collate "C" as key,
      sum(quantity) as total, count(*) as event_count, max(quantity) as largest, max(sequence) as last_sequence
    from usage_log
    where subject_id = of_subject and meter_id = of_meter
      and occurred_ms >= of_hour * 3600000::bigint and occurred_ms < (of_hour + 1) * 3600000::bigint
    group by 1
  )
  select of_subject, of_meter, of_hour, names, whole.event_count, whole.last_sequence, kept.*
  from (select sum(event_count)::bigint as event_count, max(last_sequence) as last_sequence,
          count(*) <= least(1000, sum(event_count) / 2) and sum(octet_length(key)) <= 65536 as is_small
        from cells having count(*) > 0) whole,
    lateral (
      select array_agg(combination), array_agg(total), array_agg(event_count), array_agg(largest)
      from (select *, (select concat('{', string_agg(concat(to_json(name), ':', value), ','), '}')
                       from unnest(names, string_to_array(key, E'\n')) as p(name, value) where value <> '') as combination
            from cells where whole.is_small order by key) ordered) kept
$$;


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
-- Name: usage_install_routing(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_install_routing() RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO '$user', 'public'
    SET lock_timeout TO '3s'
    AS $$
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


--
-- Name: usage_installation(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_installation() RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ select '2975e8d8-b5af-4feb-aa9e-aeebb58341d1' $$;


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
      where (l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided(subject_ids, meter, s))
      order by l.occurred_ms desc, l.key desc limit 1) last
    order by last.occurred_ms desc, last.key desc limit 1);
end $$;


--
-- Name: usage_leaf(bigint, bytea, bigint, text, text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_leaf(occurred_ms bigint, key bytea, quantity bigint, source text, properties text) RETURNS bytea
    LANGUAGE sql STABLE
    AS $$ select int8send(occurred_ms) || key || int8send(quantity) || textsend(source || E'\x1f' || properties) $$;


--
-- Name: usage_level_cells(public.usage_selection, bigint[], boolean, text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_level_cells(s public.usage_selection, edges bigint[], by_source boolean, by_properties text[]) RETURNS TABLE(subject_id integer, source text, group_values jsonb, bucket integer, event_count bigint, last_sequence bigint, first_ms bigint, last_ms bigint, last_key bytea, last_level bigint, peak bigint, integral numeric)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
#variable_conflict use_column
declare
  meter integer := usage_meter_id(s.meter);
  history usage_selection := s;
  subject_ids integer[];
begin
  history.from_ms := 0;
  subject_ids := usage_subjects_in(history);

  if by_source or cardinality(by_properties) > 0 then
    return query
      select distinct on (1, 2, 3) id, case when by_source then l.source end, usage_group_values(l.properties, by_properties),
        -1, 1::bigint, 0::bigint, l.occurred_ms, l.occurred_ms, l.key, l.quantity, l.quantity, 0::numeric
      from unnest(subject_ids) as id, usage_rows(id, meter, 0, s.from_ms, s.before, s.wanted, s.unwanted) l
      where (l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided(subject_ids, meter, history))
      order by 1, 2, 3, l.occurred_ms desc, l.key desc;
  else
    return query
      select id, null, '[]'::jsonb, -1, 1::bigint, 0::bigint, l.occurred_ms, l.occurred_ms, l.key, l.quantity, l.quantity, 0::numeric
      from unnest(subject_ids) as id, usage_opening(id, meter, s) l;
  end if;

  return query
    with placed as (
      select id, case when by_source then l.source end as source, usage_group_values(l.properties, by_properties) as group_values,
        width_bucket(l.occurred_ms, edges) - 1 as bucket, l.occurred_ms, l.key, l.quantity, l.sequence,
        (l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided(subject_ids, meter, s)) as stands
      from unnest(subject_ids) as id, usage_rows(id, meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l
    ), held as (
      select *, lead(occurred_ms) over (partition by id, source, group_values, bucket, stands order by occurred_ms, key) as until_ms
      from placed
    )
    select id, source, group_values, bucket, count(*), max(sequence),
      min(occurred_ms) filter (where stands), max(occurred_ms) filter (where stands),
      (array_agg(key) filter (where stands and until_ms is null))[1], max(quantity) filter (where stands and until_ms is null),
      max(quantity) filter (where stands), coalesce(sum(quantity::numeric * (until_ms - occurred_ms)) filter (where stands), 0)
    from held group by 1, 2, 3, 4;
end $$;


--
-- Name: usage_line_of(text, bigint, public.usage_lines); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_line_of(properties text, instant bigint, lines public.usage_lines) RETURNS TABLE(line integer)
    LANGUAGE sql STABLE
    AS $$
  select case when lines.otherwise is not null
    then coalesce(((select (lines).indexes[1].numbers) ->> usage_values(parsed, lines.names))::integer,
      nullif(lines.otherwise, 0))
    else (
      select min(number)
      from (select (i.numbers ->> usage_values(parsed, i.names))::integer as number from unnest(lines.indexes) i offset 0) found
      where (instant < lines.starts[number] or instant >= lines.ends[number]) is not true) end
  from (select nullif(properties, '')::json as parsed offset 0) once
$$;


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
  busy json;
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

  -- A batch that waited for a long lock would hold up all its other subjects, so the caller is told at once.
  if exists (select from usage_long_lock) then
    select json_agg(names[array_position(ids, subject_id)]) into busy from usage_long_lock
    where case when subject_id = any (ids) then not pg_try_advisory_xact_lock_shared(tableoid::integer, subject_id) end;
    if busy is not null then
      raise exception 'a subject is locked for a long time' using errcode = 'USG01', detail = busy;
    end if;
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
-- Name: usage_lower_days(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_lower_days() RETURNS trigger
    LANGUAGE plpgsql
    SET jit TO 'off'
    AS $$
begin
  insert into usage_day as d (day, meter_id, writer, event_count, total)
  select occurred_ms / 86400000, meter_id, pg_backend_pid(), -count(*), -sum(quantity) from erased group by 1, 2
  on conflict (day, meter_id, writer) do update set
    event_count = d.event_count + excluded.event_count, total = d.total + excluded.total;
  return null;
end $$;


--
-- Name: usage_many_values(json, text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_many_values(properties json, names text[]) RETURNS text
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    AS $$
declare
  joined text := concat(properties -> names[1]);
begin
  for i in 2..cardinality(names) loop
    joined := concat(joined, E'\n', properties -> names[i]);
  end loop;
  return joined;
end $$;


--
-- Name: usage_mark_late(integer[], integer[], bigint[], bigint[], bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_mark_late(ids integer[], meter_ids integer[], firsts bigint[], lasts bigint[], appended bigint) RETURNS void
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
  from unnest(ids, meter_ids, firsts, lasts) as t(subject_id, meter_id, first_ms, last_ms)
  -- The subtraction keeps the planner off the index of all periods by their start.
  where p.subject_id = t.subject_id and p.to_ms > t.first_ms
    and (t.last_ms - coalesce(p.prior_from_ms, p.from_ms) >= 0
      or p.terms -> 'meters' -> (select name from usage_meter where id = t.meter_id) ->> 'carry' = 'true')
    and (p.to_ms <= now_ms or p.closed_ms is not null or p.is_last) and not p.erased;
end $$;


--
-- Name: usage_may_cache(integer, integer, bigint, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_may_cache(of_subject integer, of_meter integer, first_ms bigint, last_sequence bigint) RETURNS boolean
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$
begin
  if not pg_try_advisory_xact_lock(usage_cache_lock(of_subject)) then return false; end if;
  return exists (select from usage_rows(of_subject, of_meter, first_ms, first_ms + 1, last_sequence + 1, null, null));
end $$;


--
-- Name: usage_may_read(text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_may_read(meters text[]) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$ select true $$;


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
begin
  -- The usual answer, a sum of hours that are all hashed, comes from this one statement for the whole list.
  -- usage_measure_subject would give the same, at the cost of two more calls for each.
  for asked in
    select given as selection, plain_sum and complete as is_cached, measurement
    from json_populate_recordset(null::usage_selection, selections) given, lateral (
      select not usage_measure.from_rows and given.subject is not null and given.aggregation = 'sum'
        and given.wanted is null and given.unwanted is null as plain_sum) kind, lateral (
      select coalesce(bool_and(hash is not null and first_ms >= given.from_ms and last_ms < given.to_ms
          and last_sequence < given.before), true) as complete,
        (sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
          sha256(coalesce(string_agg(hash, ''), '')), string_agg(int4send(hour) || hash, '') filter (where given.with_hours),
          null, behind)::usage_measurement as measurement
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
    return next m;
  end loop;
  -- Last, so that the row locks are held for a moment only.
  if cardinality(fresh) > 0 then perform usage_cache_hashes(fresh); end if;
end $$;


--
-- Name: usage_measure_lines(json, json, integer[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_measure_lines(selections json, tables json, table_numbers integer[]) RETURNS TABLE(selection integer, line integer, event_count bigint, total numeric, first_ms bigint, last_ms bigint, last_sequence bigint, arrivals numeric, root bytea, hours bytea)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashagg TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
#variable_conflict use_column
declare
  all_lines usage_lines[] := array(select l from json_populate_recordset(null::usage_lines, tables) l);
  number integer := 0;
  s usage_selection;
  lines usage_lines;
  subject integer;
  meter integer;
  is_large boolean;
  edges bigint[];
begin
  for s in select * from json_populate_recordset(null::usage_selection, selections) loop
    number := number + 1;
    lines := all_lines[table_numbers[number]];
    subject := usage_subject_id(s.subject);
    meter := usage_meter_id(s.meter);
    -- Starting workers takes a few milliseconds. A large window is sorted an hour at a time, which fits in memory.
    is_large := exists (select from usage_log
      where subject_id = subject and meter_id = meter and occurred_ms >= s.from_ms and occurred_ms < s.to_ms offset 5000);
    edges := array[s.from_ms];
    if is_large then
      edges := array(select greatest(s.from_ms, hour * 3600000::bigint) from usage_logged_hours(subject, meter, s.from_ms, s.to_ms) as hour);
    end if;
    edges := edges || s.to_ms;

    return query
      with totals as materialized (
        select * from usage_total_lines_from_rows(subject, meter, s, lines) where lines.aggregation <> 'sum'
      )
      select number, line, sum(event_count)::bigint, coalesce((select t.total from totals t where t.line = h.line), sum(total)),
        min(first_ms), max(last_ms), max(last_sequence), sum(arrivals), sha256(string_agg(hash, '')),
        string_agg(int4send(hour) || hash, '')
      from (
        select * from usage_hash_lines(subject, meter, s.before, lines, edges, 1, 1) where not is_large
        union all
        select * from usage_hash_lines_in_parallel(subject, meter, s.before, lines, edges) where is_large
        order by line, hour
      ) h where line is not null group by line;
  end loop;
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
  s.from_rows := from_rows;
  select (select id from usage_meter where name = s.meter collate "C"),
    (select id from usage_subject where hash = usage_subject_hash(s.subject)) into meter, subject;
  if s.subject is not null then
    m := usage_measure_subject(subject, meter, s, from_rows);
  else
    with subjects as (
      select j.name, one.*
      from unnest(usage_subjects_in(s)) as found(id)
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
-- Name: usage_opening(integer, integer, public.usage_selection); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_opening(of_subject integer, of_meter integer, s public.usage_selection) RETURNS SETOF public.usage_log
    LANGUAGE plpgsql STABLE ROWS 1
    SET enable_sort TO 'off'
    AS $$
begin
  loop
    s.to_ms := s.from_ms;
    select occurred_ms into s.from_ms from usage_rows(of_subject, of_meter, 0, s.to_ms, s.before, s.wanted, s.unwanted)
    order by occurred_ms desc limit 1;
    exit when not found;
    return query
      select * from usage_rows(of_subject, of_meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l
      where l.key not in (select key from usage_voided(array[of_subject], of_meter, s))
      order by l.occurred_ms desc, l.key desc limit 1;
    exit when found;
  end loop;
end $$;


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
-- Name: usage_page_back(public.usage_selection, bigint, bytea, integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_page_back(s public.usage_selection, before_ms bigint, before_key bytea, wanted_rows integer) RETURNS SETOF public.usage_log
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  meter integer := usage_meter_id(s.meter);
  subject integer := usage_subject_id(s.subject);
begin
  return query
    select * from usage_rows(subject, meter, s.from_ms, least(s.to_ms, before_ms + 1), s.before, s.wanted, s.unwanted) l
    where l.occurred_ms < before_ms or l.key < before_key
    order by l.occurred_ms desc, l.key desc limit wanted_rows;
end $$;


--
-- Name: usage_parts(integer, integer, public.usage_selection, bigint[], text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_parts(of_subject integer, of_meter integer, s public.usage_selection, edges bigint[], names text[]) RETURNS TABLE(bucket integer, subject_id integer, properties text, total numeric, event_count bigint, largest bigint)
    LANGUAGE sql STABLE
    AS $$
  with hours as (
    select h.*, p.combinations, p.totals, p.event_counts, case when s.aggregation = 'max' then p.largest end as largests
    from (
      select subject_id, hour, total, largest, event_count, last_sequence, width_bucket(first_ms, edges) as bucket,
        first_ms >= s.from_ms and last_ms < s.to_ms and last_sequence < s.before
          and width_bucket(first_ms, edges) = width_bucket(last_ms, edges) as whole
      from (select * from usage_hour where subject_id = of_subject and meter_id = of_meter
            union all
            select * from usage_meter_hours(of_meter) where s.subject is null) h
      where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer
    ) h left join lateral (
      select * from usage_property_hour p
      where h.whole and cardinality(usage_parts.names) > 0 and h.event_count >= usage_worth_caching()
        and (p.subject_id, p.meter_id, p.hour) = (h.subject_id, of_meter, h.hour) and p.names @> usage_parts.names collate "C"
        and (p.event_count, p.last_sequence) = (h.event_count, h.last_sequence) and p.combinations is not null
      order by cardinality(p.names) limit 1) p on true
  ), cached as (
    select bucket, subject_id, properties, sum(total), sum(event_count)::bigint, max(largest)
    from (select bucket, subject_id, unnest(combinations) as properties, unnest(totals) as total,
            unnest(event_counts) as event_count, unnest(largests) as largest from hours) cells
    group by 1, 2, 3
  )
  select bucket, subject_id, '', total, event_count, largest from hours where whole and cardinality(names) = 0
  union all
  select * from cached
  where (s.wanted is null or properties::jsonb @> s.wanted) and (properties::jsonb @> any (s.unwanted)) is not true
  union all
  select width_bucket(l.occurred_ms, edges), h.subject_id, l.properties, l.quantity, 1, l.quantity
  from hours h, usage_rows(h.subject_id, of_meter, greatest(s.from_ms, h.hour * 3600000::bigint),
    least(s.to_ms, (h.hour + 1) * 3600000::bigint), s.before, s.wanted, s.unwanted) l
  where not h.whole or (cardinality(names) > 0 and h.combinations is null)
$$;


--
-- Name: usage_pending_usage(integer, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_pending_usage(of_subject integer, instant bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  return (
    select json_agg(pending) from (
      select (select name from usage_meter where id = meter_id) as meter, sum(quantity) as quantity, properties,
        period_id as "periodId"
      from usage_reservation where subject_id = of_subject and expires_ms > instant and settled_ms is null
      group by meter_id, properties, period_id
      union all
      select i.meter, coalesce(sum(usage_inbox_quantity(i.quantity)), 0), '', null
      from usage_subject s join usage_inbox i on hashtext(i.subject) = hashtext(s.name) and i.subject = s.name
      where s.id = of_subject and exists (select from usage_inbox) group by i.meter
    ) pending);
end $$;


--
-- Name: usage_plans_revision(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_plans_revision() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return (select concat(count(*), ' ', extract(epoch from max(updated_at))) from usage_plan);
end $$;


--
-- Name: usage_queue_threshold_checks(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_queue_threshold_checks() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  if current_setting('medusa_usage.checks_thresholds', true) = 'on' or not exists (select from usage_watched_meter) then
    return null;
  end if;
  insert into usage_threshold_check (subject_ids, meters)
  select array_agg(subject_id), array_agg(m.name)
  from (select distinct subject_id, meter_id from appended) a join usage_meter m on m.id = a.meter_id
  where exists (select from usage_watched_meter w where w.name = m.name offset 0)
  having count(*) > 0;
  return null;
end $$;


--
-- Name: usage_quota_facts(text[], text[], boolean); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_quota_facts(subjects text[], meters text[], locking boolean) RETURNS TABLE(now_ms bigint, subject_id integer, next_period_ms bigint, period json, counters text, reserved numeric, has_cutoffs boolean, limits json, plans_revision text, wallet json)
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
  revision text;
  meter_names text[];
  meter_ids integer[];
begin
  if locking then
    locked := usage_lock_subjects(subjects);
    ids := locked.ids;
    -- Whoever locks accounts and then appends must announce their thresholds, so no later check is queued.
    perform set_config('medusa_usage.checks_thresholds', 'on', true);
    any_cutoff := locked.has_cutoffs;
  end if;
  instant := usage_now();
  revision := usage_plans_revision();
  select array_agg(name), array_agg(id) into meter_names, meter_ids from usage_meter where name = any (meters collate "C");
  -- Each "exists" runs once, and spares a look-up for each subject where that feature is not in use.
  return query
    select instant, a.subject_id,
      case when a.is_first and exists (select from usage_subscription) then
        (select next_ms from usage_subscription where subject_id = a.subject_id) end,
      case when a.is_first and exists (select from usage_period) then (select json_build_object('to', to_ms, 'quotaFrom', quota_from_ms, 'quotaTo', quota_to_ms, 'assignment', choice,
          'trial', trial, 'isVersion1', inputs is null,
          -- Terms with many rates take longer to parse than the rest of this, and matter only if the plan is gone.
          'quotas', case when not exists (select from usage_plan where name = choice ->> 'plan' offset 0) then terms -> 'quotas' end)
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
      any_cutoff,
      case when a.is_first and exists (select from usage_limit) then (select json_build_object('quotas', quotas, 'spendLimit', spend_limit,
         'customerSpendLimit', customer_spend_limit)
       from usage_limit where subject_id = a.subject_id) end,
      revision,
      case when a.is_first and exists (select from usage_wallet) then (
        select json_build_object('stamp', stamp, 'transaction', pg_current_xact_id_if_assigned(), 'announced', announced,
          'pending', case when exists (select from usage_reservation) or exists (select from usage_inbox)
            then usage_pending_usage(subject_id, instant) end)
        from usage_wallet where subject_id = a.subject_id) end
    from (
      select subject, meter, subject is distinct from lag(subject) over () as is_first,
        coalesce(ids[position], usage_subject_id(subject)) as subject_id,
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
-- Name: usage_refuse_credit_change(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_refuse_credit_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  raise exception '% is append-only: % is refused', tg_table_name, tg_op
    using hint = 'Take a credit back with voidCredit().';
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
-- Name: usage_refuse_moved_read(text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_refuse_moved_read(meters text[]) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
declare
  moved_to text := (select min(sink) from usage_home where sink <> 'postgres' and (meters is null or meter = any (meters)));
begin
  if moved_to is null then return true; end if;
  raise exception 'A meter has moved to the sink "%", which this process''s providers lack.', moved_to
    using errcode = 'serialization_failure';
end $$;


--
-- Name: usage_refuse_old_rules(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_refuse_old_rules() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  if (select inputs is not null from usage_period where id = new.period_id) then
    raise exception 'Period % was opened by a newer medusa-usage, and only that can bill it.', new.period_id
      using errcode = 'check_violation';
  end if;
  return new;
end $$;


--
-- Name: usage_refuse_version_change(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_refuse_version_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  raise exception 'a version of a plan never changes' using hint = 'Make a new one with savePlan().';
end $$;


--
-- Name: usage_credit_draw; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_credit_draw (
    subject_id integer NOT NULL,
    result_id text NOT NULL COLLATE pg_catalog."C",
    credit_id text NOT NULL COLLATE pg_catalog."C",
    period_from_ms bigint NOT NULL,
    amount bigint NOT NULL
);


--
-- Name: usage_result_draws(integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_result_draws(of_subject integer) RETURNS SETOF public.usage_credit_draw
    LANGUAGE sql STABLE
    AS $$
  select p.subject_id, r.id, line ->> 'creditId', p.from_ms, -(line ->> 'amount')::bigint
  from usage_period p join usage_result r on r.period_id = p.id, json_array_elements(r.document -> 'lines') as line
  where p.subject_id = of_subject and line ->> 'type' = 'credit'
$$;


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
  ), days as (
    -- Each connection raises a row of its own, so that none waits for another.
    insert into usage_day as d (day, meter_id, writer, event_count, total)
    select hour / 24, meter_id, pg_backend_pid(), sum(event_count), sum(total) from hours group by 1, 2
    on conflict (day, meter_id, writer) do update set
      event_count = d.event_count + excluded.event_count, total = d.total + excluded.total
  )
  select array_agg(subject_id) as ids, array_agg(meter_id) as meter_ids, array_agg(first_ms) as firsts, array_agg(last_ms) as lasts,
    max(last_sequence) as sequence, exists (select from usage_period) as any_period
  into touched from hours;
  if touched.any_period then
    perform usage_mark_late(touched.ids, touched.meter_ids, touched.firsts, touched.lasts, touched.sequence);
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
-- Name: usage_running_period(integer, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_running_period(subject integer, now_ms bigint) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
begin
  -- The subtraction keeps the planner off the index of all periods by their start.
  return (select id from usage_period
    where subject_id = subject and to_ms > now_ms and now_ms - from_ms >= 0 and not erased order by to_ms limit 1);
end $$;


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
-- Name: usage_stamp_period_wallet(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_stamp_period_wallet() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  update usage_wallet set stamp = default, unreviewed = true where subject_id = coalesce(new.subject_id, old.subject_id);
  if not found and (strpos(new.inputs::text, '"included":') > 0 or strpos(new.terms::text, '"prepaid":') > 0
    or strpos(new.terms::text, '"spendLimit":') > 0) then
    insert into usage_wallet (subject_id) values (new.subject_id);
  end if;
  return null;
end $$;


--
-- Name: usage_stamp_wallets(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_stamp_wallets() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  if exists (select from usage_wallet) then
    update usage_wallet set stamp = pg_current_xact_id(),
      unreviewed = unreviewed or current_setting('medusa_usage.checks_thresholds', true) is distinct from 'on'
    where subject_id = any (array(select distinct subject_id from appended));
  end if;
  return null;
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
  if s.from_rows then return array(select id from usage_subject); end if;
  return array(select distinct subject_id from usage_meter_hours(meter)
    where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer);
end $$;


--
-- Name: usage_total_lines(json, json, integer[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_total_lines(selections json, tables json, table_numbers integer[]) RETURNS TABLE(totals text, event_counts text)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  all_lines usage_lines[] := array(select l from json_populate_recordset(null::usage_lines, tables) l);
  asked record;
  answer record;
  kept usage_line_total;
begin
  for asked in
    select s, usage_subject_id(s.subject) as subject_id, usage_meter_id(s.meter) as meter_id,
      all_lines[table_numbers[row_number() over ()]] as lines
    from json_populate_recordset(null::usage_selection, selections) s
  loop
    answer := usage_current_line_totals(asked.subject_id, asked.meter_id, asked.s, asked.lines);
    kept := answer.kept;
    if answer.is_new and kept.event_count >= usage_worth_caching()
      and usage_may_cache(kept.subject_id, kept.meter_id, answer.first_ms, kept.last_sequence) then
      kept.stored_day := usage_now() / 86400000;
      update usage_line_total t
      set (event_count, last_sequence, stored_day, totals, event_counts) =
        (kept.event_count, kept.last_sequence, kept.stored_day, kept.totals, kept.event_counts)
      where (t.subject_id, t.meter_id, t.from_ms, t.to_ms, t.lines_hash) =
        (kept.subject_id, kept.meter_id, kept.from_ms, kept.to_ms, kept.lines_hash);
      if not found then
        kept.lines := to_jsonb(asked.lines);
        insert into usage_line_total select kept.* on conflict do nothing;
      end if;
    end if;
    totals := array_to_string(kept.totals, ',');
    event_counts := array_to_string(kept.event_counts, ',');
    return next;
  end loop;
end $$;


--
-- Name: usage_total_lines_from_rows(integer, integer, public.usage_selection, public.usage_lines); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_total_lines_from_rows(of_subject integer, of_meter integer, s public.usage_selection, lines public.usage_lines) RETURNS TABLE(line integer, total numeric, event_count bigint)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
#variable_conflict use_column
begin
  return query
    with voided as (
      select line, v.occurred_ms, v.key
      from usage_voided(array[of_subject], of_meter, s) v, usage_line_of(v.properties, v.occurred_ms, lines)
      where lines.aggregation <> 'sum'
    )
    select line, coalesce(case lines.aggregation
        when 'sum' then sum(quantity)
        when 'max' then max(quantity) filter (where stands)
        when 'latest' then (array_agg(quantity order by occurred_ms desc, key desc)
          filter (where stands and lines.aggregation = 'latest'))[1]
        when 'unique' then count(distinct value collate "C") filter (where stands and value is not null) end, 0),
      count(*)
    from (
      select line, occurred_ms, key, quantity, (line, occurred_ms, key) not in (select * from voided) as stands,
        case when lines.aggregation = 'unique' then nullif((nullif(properties, '')::jsonb -> lines.property)::text, 'null') end as value
      from usage_rows(of_subject, of_meter, s.from_ms, s.to_ms, s.before, null, null) l,
        usage_line_of(l.properties, l.occurred_ms, lines)
      where line is not null offset 0
    ) events group by line;
end $$;


--
-- Name: usage_values(json, text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_values(properties json, names text[]) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  select case cardinality(names)
    when 0 then ''
    when 1 then concat(properties -> names[1])
    when 2 then concat(properties -> names[1], E'\n', properties -> names[2])
    when 3 then concat(properties -> names[1], E'\n', properties -> names[2], E'\n', properties -> names[3])
    else usage_many_values(properties, names) end
$$;


--
-- Name: usage_voided(integer[], integer, public.usage_selection); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_voided(subject_ids integer[], of_meter integer, s public.usage_selection) RETURNS TABLE(occurred_ms bigint, key bytea, properties text)
    LANGUAGE sql STABLE
    AS $_$
  select l.occurred_ms, v.key, l.properties
  from unnest(subject_ids) as subject_id,
    usage_rows(subject_id, of_meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l,
    jsonb_extract_path(l.properties::jsonb, 'correction_of') as named,
    unnest(array[l.key, decode(substring(named #>> '{}' from '^uev_([0-9a-f]{64})$'), 'hex')]) as v(key)
  where strpos(l.properties, '"correction_of":') > 0 and named is not null and v.key is not null
$_$;


--
-- Name: usage_worth_caching(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_worth_caching() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$ select 50 $$;


--
-- Name: usage_wrong_totals(text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.usage_wrong_totals(subjects text[]) RETURNS TABLE(subject text, meter text, hour integer)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
#variable_conflict use_column
begin
  return query
    select given.name, (select name from usage_meter where id = wrong.meter_id), wrong.hour
    from (select name, usage_subject_id(name) as id from unnest(subjects) as name offset 0) given, lateral (
      select p.meter_id, p.hour
      from usage_property_hour p join usage_hour h using (subject_id, meter_id, hour, event_count, last_sequence)
      where p.subject_id = given.id and not exists (
        select from usage_hour_by_property(p.subject_id, p.meter_id, p.hour, p.names) logged where logged = p offset 0)
      union
      select t.meter_id, (t.from_ms / 3600000)::integer
      from usage_line_total t, jsonb_populate_record(null::usage_lines, t.lines) as stored_lines,
        jsonb_populate_record(null::usage_selection,
          jsonb_build_object('from_ms', t.from_ms, 'to_ms', t.to_ms, 'before', t.last_sequence + 1)) s
      where t.subject_id = given.id and exists (
        select from (
         select line::integer, total, event_count from unnest(t.totals, t.event_counts) with ordinality c(total, event_count, line)
         where total <> 0 or event_count <> 0
         union all select * from usage_total_lines_from_rows(t.subject_id, t.meter_id, s, stored_lines)) both_sides
        group by line, total, event_count having count(*) <> 2)
    ) wrong;
end $$;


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
    inputs json,
    prior_from_ms bigint,
    trial boolean DEFAULT false NOT NULL,
    CONSTRAINT usage_period_check CHECK ((from_ms < to_ms))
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
    document json NOT NULL,
    version smallint DEFAULT 1 NOT NULL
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
-- Name: bill_lines; Type: VIEW; Schema: medusa_usage; Owner: -
--

CREATE VIEW medusa_usage.bill_lines AS
 SELECT r.id AS result_id,
    r.period_id,
    r.revision,
    d.subject,
    (p.choice ->> 'plan'::text) AS plan,
    d."from" AS starts_at,
    d."to" AS ends_at,
    d."closedAt" AS closed_at,
    lower(d.currency) AS currency,
    (l."position")::integer AS "position",
    (l.line ->> 'type'::text) AS type,
    (l.line ->> 'meter'::text) AS meter,
    NULLIF((l.line -> 'where'::text), 'null'::jsonb) AS properties,
    ((l.line ->> 'quantity'::text))::bigint AS quantity,
    ((l.line ->> 'amount'::text))::bigint AS amount,
    to_timestamp((((s.invoiced_ms)::numeric / 1000.0))::double precision) AS invoiced_at,
    s.invoice_id
   FROM ((public.usage_result r
     JOIN public.usage_period p ON ((p.id = r.period_id)))
     JOIN public.usage_result_state s ON ((s.result_id = r.id))),
    LATERAL json_to_record(r.document) d(subject text, "from" timestamp with time zone, "to" timestamp with time zone, "closedAt" timestamp with time zone, currency text, lines jsonb),
    LATERAL jsonb_array_elements(d.lines) WITH ORDINALITY l(line, "position");


--
-- Name: usage_credit; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_credit (
    id text NOT NULL COLLATE pg_catalog."C",
    subject_id integer NOT NULL,
    "position" bigint NOT NULL,
    amount bigint NOT NULL,
    currency text NOT NULL,
    paid boolean NOT NULL,
    granted_ms bigint NOT NULL,
    effective_ms bigint NOT NULL,
    expires_ms bigint,
    CONSTRAINT usage_credit_amount_check CHECK ((amount > 0)),
    CONSTRAINT usage_credit_check CHECK ((expires_ms > effective_ms))
);


--
-- Name: usage_credit_void; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_credit_void (
    credit_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    at_ms bigint NOT NULL,
    amount bigint NOT NULL,
    taken bigint NOT NULL,
    CONSTRAINT usage_credit_void_amount_check CHECK ((amount > 0))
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
-- Name: credits; Type: VIEW; Schema: medusa_usage; Owner: -
--

CREATE VIEW medusa_usage.credits AS
 SELECT c.id,
    s.name AS subject,
    c.currency,
    c.paid,
    c.amount,
    ( SELECT (COALESCE(sum(usage_credit_draw.amount), (0)::numeric))::bigint AS "coalesce"
           FROM public.usage_credit_draw
          WHERE ((usage_credit_draw.subject_id = c.subject_id) AND (usage_credit_draw.credit_id = c.id))) AS drawn,
    ( SELECT (COALESCE(sum(usage_credit_void.taken), (0)::numeric))::bigint AS "coalesce"
           FROM public.usage_credit_void
          WHERE (usage_credit_void.credit_id = c.id)) AS voided,
    to_timestamp((((c.granted_ms)::numeric / 1000.0))::double precision) AS granted_at,
    to_timestamp((((c.effective_ms)::numeric / 1000.0))::double precision) AS effective_at,
    to_timestamp((((c.expires_ms)::numeric / 1000.0))::double precision) AS expires_at
   FROM (public.usage_credit c
     JOIN public.usage_subject s ON ((s.id = c.subject_id)));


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
-- Name: usage_meter; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_meter (
    id integer NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: events; Type: VIEW; Schema: medusa_usage; Owner: -
--

CREATE VIEW medusa_usage.events AS
 SELECT ('uev_'::text || encode(l.key, 'hex'::text)) AS key,
    m.name AS meter,
    s.name AS subject,
    l.quantity,
    to_timestamp((((l.occurred_ms)::numeric / 1000.0))::double precision) AS occurred_at,
    to_timestamp((((l.recorded_ms)::numeric / 1000.0))::double precision) AS recorded_at,
    NULLIF(l.source, ''::text) AS source,
    (NULLIF(l.properties, ''::text))::jsonb AS properties
   FROM ((public.usage_log l
     JOIN public.usage_meter m ON ((m.id = l.meter_id)))
     JOIN public.usage_subject s ON ((s.id = l.subject_id)))
  WHERE (NOT (m.name IN ( SELECT usage_home.meter
           FROM public.usage_home
          WHERE (usage_home.sink <> 'postgres'::text))));


--
-- Name: daily_totals; Type: VIEW; Schema: medusa_usage; Owner: -
--

CREATE VIEW medusa_usage.daily_totals AS
 SELECT ((events.occurred_at AT TIME ZONE 'UTC'::text))::date AS day,
    events.meter,
    events.subject,
    sum(events.quantity) AS quantity,
    count(*) AS event_count
   FROM medusa_usage.events
  GROUP BY (((events.occurred_at AT TIME ZONE 'UTC'::text))::date), events.meter, events.subject;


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
-- Name: usage_credit_position_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.usage_credit ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.usage_credit_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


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
    granted_ms bigint NOT NULL,
    revoked_ms bigint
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

ALTER TABLE ONLY public.usage_inbox REPLICA IDENTITY FULL;


--
-- Name: usage_limit; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_limit (
    subject_id integer NOT NULL,
    quotas json NOT NULL,
    spend_limit bigint,
    customer_spend_limit bigint
);


--
-- Name: usage_long_lock; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_long_lock (
    subject_id integer NOT NULL
);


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
-- Name: usage_order; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_order (
    id text NOT NULL COLLATE pg_catalog."C",
    subject_id integer NOT NULL,
    subject text NOT NULL,
    currency text NOT NULL,
    status text DEFAULT 'waiting'::text NOT NULL,
    amount bigint NOT NULL,
    result_count integer NOT NULL,
    last_result_ms bigint NOT NULL,
    collects boolean DEFAULT false NOT NULL,
    placed_ms bigint,
    paid_ms bigint,
    attempt integer DEFAULT 0 NOT NULL,
    charge json,
    declines integer DEFAULT 0 NOT NULL,
    charge_ms bigint DEFAULT 0,
    problem json,
    failures integer DEFAULT 0 NOT NULL,
    due_ms bigint,
    lease integer DEFAULT 0 NOT NULL,
    leased_until_ms bigint DEFAULT 0 NOT NULL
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
-- Name: usage_plan; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_plan (
    id text NOT NULL,
    name text NOT NULL,
    source text NOT NULL,
    archived_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);


--
-- Name: usage_plan_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_plan_version (
    id text NOT NULL,
    plan_id text NOT NULL,
    version integer NOT NULL,
    terms jsonb NOT NULL,
    existing text NOT NULL,
    effective_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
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
-- Name: usage_process; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_process (
    id uuid NOT NULL,
    flush_interval_ms integer NOT NULL,
    seen_ms bigint NOT NULL,
    flush_asked_ms bigint
);


--
-- Name: usage_producer_key; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_producer_key (
    id text NOT NULL,
    title text NOT NULL,
    token_hash text NOT NULL,
    redacted text NOT NULL,
    can text[] NOT NULL,
    meters text[],
    revoked_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);


--
-- Name: usage_purchase; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_purchase (
    order_id text NOT NULL COLLATE pg_catalog."C",
    credits json,
    retry_ms bigint
);


--
-- Name: usage_purchase_cursor; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_purchase_cursor (
    feed text NOT NULL,
    "position" json NOT NULL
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
    settled_ms bigint,
    period_id text COLLATE pg_catalog."C",
    part integer DEFAULT 0 NOT NULL,
    properties text DEFAULT ''::text NOT NULL
);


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

ALTER TABLE ONLY public.usage_sink_commit REPLICA IDENTITY FULL;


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
    quota_from_ms bigint NOT NULL,
    carried json DEFAULT '{}'::json NOT NULL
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
-- Name: usage_threshold_check; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_threshold_check (
    id bigint NOT NULL,
    subject_ids integer[] NOT NULL,
    meters text[] NOT NULL
);


--
-- Name: usage_threshold_check_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.usage_threshold_check ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.usage_threshold_check_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: usage_wallet; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_wallet (
    subject_id integer NOT NULL,
    stamp xid8 DEFAULT pg_current_xact_id() NOT NULL,
    unreviewed boolean DEFAULT true NOT NULL,
    announced text[] DEFAULT '{}'::text[] NOT NULL
)
WITH (fillfactor='70');


--
-- Name: usage_watched_meter; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_watched_meter (
    name text NOT NULL COLLATE pg_catalog."C"
);


--
-- Data for Name: calls; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.calls VALUES ('cus_żółw');


--
-- Data for Name: usage_counter; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_counter VALUES (5, 1, 1777593600000, 1775001600000, 'period', 3, 0, 5, '{}');


--
-- Data for Name: usage_credit; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_credit OVERRIDING SYSTEM VALUE VALUES ('ucrd_faa09adb4083cd88fd01f0ac08b96c49', 3, 1, 500, 'usd', true, 1772323200000, 1772323200000, NULL);


--
-- Data for Name: usage_credit_draw; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_credit_draw VALUES (3, 'ures_1d77ecdb86c0885ca055fdc1bfa4414f', 'uinc_547246e6ca5e76e894f984886452d7bd', 1772323200000, 50);
INSERT INTO public.usage_credit_draw VALUES (3, 'ures_1d77ecdb86c0885ca055fdc1bfa4414f', 'ucrd_faa09adb4083cd88fd01f0ac08b96c49', 1772323200000, 130);


--
-- Data for Name: usage_credit_void; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_day; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_day VALUES (20522, 3, 10099, 1, 40);
INSERT INTO public.usage_day VALUES (20513, 4, 10099, 8, 708);
INSERT INTO public.usage_day VALUES (20522, 2, 10099, 1, 40);
INSERT INTO public.usage_day VALUES (20513, 3, 10099, 9, 586);
INSERT INTO public.usage_day VALUES (20513, 1, 10099, 9, 518);
INSERT INTO public.usage_day VALUES (20513, 4, 10102, -1, -162);
INSERT INTO public.usage_day VALUES (20513, 1, 10102, -1, -155);
INSERT INTO public.usage_day VALUES (20513, 3, 10102, -1, -148);
INSERT INTO public.usage_day VALUES (20545, 5, 10102, 1, 3);


--
-- Data for Name: usage_erased_key; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_erased_key VALUES (3777668666244919654, 2);
INSERT INTO public.usage_erased_key VALUES (3231790369201212749, 2);
INSERT INTO public.usage_erased_key VALUES (2599669301171969903, 2);


--
-- Data for Name: usage_grant; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_grant VALUES (1, 'grant_27268bc57fa0d53cad24c4f9cc13e28b', 'period', 5, 1775088000000, NULL);


--
-- Data for Name: usage_home; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_hour; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_hour VALUES (3, 3, 1, 1773100800000, 1773100800000, 1, 40, 492528, 40, NULL, NULL);
INSERT INTO public.usage_hour VALUES (1, 1, 3, 1772323261001, 1772326189049, 1, 50, 492312, 87, '\x1e1c73f27b1707661e60466ecde0d55bd21bfc81f7c2a9b4f334164490502e95', 5316969600003);
INSERT INTO public.usage_hour VALUES (1, 1, 1, 1772329300100, 1772329300100, 1, 71, 492313, 71, '\x5aa4361cbaf57944851ee997b29ba8bc44d2371cc7e7aa869a53440e4836419c', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 1, 1, 1772333509169, 1772333509169, 1, 92, 492314, 92, '\x1926decc0a1a0519f74fb261967522a2fe6bd7cefae89eb781386d2f3413ccec', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 1, 1, 1772338816256, 1772338816256, 1, 113, 492316, 113, '\xbf000546051ace628f7f70b937791971840474eb26f94ce4e36725b56d4b9256', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 4, 2, 1772323444004, 1772324725025, 1, 36, 492312, 51, '\x4c198792b6413c61e92a273850ed12961429ffced316991a064c9cfd607585bc', 3544646400002);
INSERT INTO public.usage_hour VALUES (1, 4, 1, 1772327104064, 1772327104064, 1, 57, 492313, 57, '\x726b7aa3f3570976008019087d47b05cb4aafb383117e24f86a4d7134f7cb156', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 4, 1, 1772330581121, 1772330581121, 1, 78, 492314, 78, '\x1cc9513b6462c6f62d85f2f2441779fabeb40e86fe5b622c7e3ee64a8c5c7f95', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 4, 1, 1772335156196, 1772335156196, 1, 99, 492315, 99, '\xb5c4b3389649252916a2eeb633f6cf0761ef0ac772721cb7d4b0c9c09345b47b', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 4, 1, 1772340829289, 1772340829289, 1, 120, 492316, 120, '\x1de6b918afc0f21611a078690981c36eb470e6d352f3b4e61a33f62122fcfe51', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 4, 1, 1772347600400, 1772347600400, 1, 141, 492318, 141, '\x3622613ff96718614d98cbf7e572370f428ec9679c31942173cdfcc50c3b1bcd', 1772323200001);
INSERT INTO public.usage_hour VALUES (3, 2, 1, 1773100800000, 1773100800000, 1, 40, 492528, 40, '\x845ae9df8865385a770f4c7c59349bb297f4795774fe90f341a95911cc0cca92', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 1, 2, 1772345221361, 1772345221361, 4, 134, 492318, 0, '\x70e1eed7ba6fddcacd39d3a058dd8d796547513bae84474b1071e97944163a92', 3547411200005);
INSERT INTO public.usage_hour VALUES (1, 5, 1, 1775088000000, 1775088000000, 7, 3, 493080, 3, NULL, NULL);
INSERT INTO public.usage_hour VALUES (1, 3, 4, 1772323200000, 1772325396036, 3, 43, 492312, 56, '\xa3dfcd548fe7a3abf91ec2e4c80f86159427329ee3c200d32d67e9cfbb9d97a7', 7092057600006);
INSERT INTO public.usage_hour VALUES (1, 3, 1, 1772328141081, 1772328141081, 1, 64, 492313, 64, '\x1cdcf8f765c313db978cdf0f531def6a200dcf731950a18eac00c53f5af5275c', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 3, 1, 1772331984144, 1772331984144, 1, 85, 492314, 85, '\x7d80a346b47a5bce4fb71739238bb74293f2a671fcc04348c8fd1d8f4774e85a', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 3, 1, 1772336925225, 1772336925225, 1, 106, 492315, 106, '\x622ea986fb349b7bc696806beb749eec23201802aafe6d62c9876ec999bbda60', 1772323200001);
INSERT INTO public.usage_hour VALUES (1, 3, 1, 1772342964324, 1772342964324, 1, 127, 492317, 127, '\x5873fd17159159fef4b3920e156d579be88a1eb7e9961fd0d47d7575605454b0', 1772323200001);


--
-- Data for Name: usage_inbox; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_inbox VALUES (1775088000000, 'calls', 'cus_żółw', '1', 'calls', NULL);


--
-- Data for Name: usage_limit; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_limit VALUES (3, '[]', 10000, NULL);


--
-- Data for Name: usage_line_total; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_log; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_log VALUES (3, 3, 1773100800000, 40, 1, 1772323200000, '\x6849c1ce4b4b7e2559f53149a8de554059909c860dfde96166da2fcd2ef30ad5', '', '');
INSERT INTO public.usage_log VALUES (3, 2, 1773100800000, 40, 1, 1772323200000, '\x21ef3c234f5ee81367129bcdbe27664e2e5503980b47f757f3356aa5f3c67e56', '', '');
INSERT INTO public.usage_log VALUES (1, 3, 1772323200000, 1, 1, 1772323200000, '\xcc71d588378b6bf862528b7bdba482458ba259b71622ea3be4c09714a42c4170', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 1, 1772323261001, 8, 1, 1772323200000, '\xc8294e89addf6a6698f8f0dd66280399dcd3b67fa01a543af1bd6ddffcd80f38', 'gateway', '{"model":"large","user":1}');
INSERT INTO public.usage_log VALUES (1, 4, 1772323444004, 15, 1, 1772323200000, '\x7c482f291709c0f60964fd636a75266af8eba03978ac757fee9c8e53db79225e', '', '{"model":"small","user":2}');
INSERT INTO public.usage_log VALUES (1, 3, 1772323749009, 22, 1, 1772323200000, '\xe5db37ffef3c67192fe6d6aa1e1bcfe52d9ff2bf219f1726775cf00b50192f19', 'gateway', '{"model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 1, 1772324176016, 29, 1, 1772323200000, '\xd23df468030ce979d7b02cb6f61beb301c6dffe0111043671d0162b9195075b2', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 4, 1772324725025, 36, 1, 1772323200000, '\xfc724405502420ea4d6c1114b50e5c1b13e693b9d4068cbc71a693b21aa3d016', 'gateway', '{"model":"large","user":1}');
INSERT INTO public.usage_log VALUES (1, 3, 1772325396036, 43, 1, 1772323200000, '\xb4354415a62ee6d4ad9634719a02cb91fd86ac1360f1ba16c34f32903715b986', '', '{"model":"small","user":2}');
INSERT INTO public.usage_log VALUES (1, 1, 1772326189049, 50, 1, 1772323200000, '\x807a8f6622afdf8b6a3ef530ee9f33b1822976ce696795dc6f2ef991cbaa785d', 'gateway', '{"model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 4, 1772327104064, 57, 1, 1772323200000, '\x5d8ade61aa2bf3e69bed688bd8478f021f75468bbadcbaa0984348967dc54e2e', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 3, 1772328141081, 64, 1, 1772323200000, '\x0b987ac9711488dfbb31df5b95fb985d6fe65e6b70550d0022f0ed4487399bd9', 'gateway', '{"model":"large","user":1}');
INSERT INTO public.usage_log VALUES (1, 1, 1772329300100, 71, 1, 1772323200000, '\x5d714b7d05d59a6966dd092543ccbd4ae946a841805ac0de4ba6302da696a6f9', '', '{"model":"small","user":2}');
INSERT INTO public.usage_log VALUES (1, 4, 1772330581121, 78, 1, 1772323200000, '\x52a3acdd53858c5dfdb6762e2e3e543b8b3550ed2f13514a64b62e632719ce09', 'gateway', '{"model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 3, 1772331984144, 85, 1, 1772323200000, '\xdab472f5d104ed92ef1db921cb95c739bb47eaea36080fffbfa7e522e05241d4', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 1, 1772333509169, 92, 1, 1772323200000, '\xfb1332ba3aa605e4c0ee968a3688b302b67a0ea83e83b4d737a5f78ec0a210b6', 'gateway', '{"model":"large","user":1}');
INSERT INTO public.usage_log VALUES (1, 4, 1772335156196, 99, 1, 1772323200000, '\x10fb97f29d0bfcb471ac17ee2c3776e9dd85c1be78df308e31aa6617446123dc', '', '{"model":"small","user":2}');
INSERT INTO public.usage_log VALUES (1, 3, 1772336925225, 106, 1, 1772323200000, '\x75cbe72570b0d999ea8e248667e0d33114a8a4bac33d827b1698030902c92ee4', 'gateway', '{"model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 1, 1772338816256, 113, 1, 1772323200000, '\xafb354323bf2798fe6a3e04865a39f6d2f17a2181987ca31e91e09fef7dd840c', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 4, 1772340829289, 120, 1, 1772323200000, '\x6db880dde8b5b961d64a4e9896a60545e79d3905d83b1e6bb1447226f48cf56e', 'gateway', '{"model":"large","user":1}');
INSERT INTO public.usage_log VALUES (1, 3, 1772342964324, 127, 1, 1772323200000, '\x08192816820ac0d2b30034ea14c521b59113c72e37ebaaca97479db795073e53', '', '{"model":"small","user":2}');
INSERT INTO public.usage_log VALUES (1, 1, 1772345221361, 134, 1, 1772323200000, '\x81db02f48c6f71387c34dfabc3612fa91f1d1c17aa692e49164896095058e854', 'gateway', '{"model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 4, 1772347600400, 141, 1, 1772323200000, '\x781da84ec67ce89e3c4a587756f6c402e1a9fc8258032a309b70453a87c35f4e', '', '{"model":"small","user":0}');
INSERT INTO public.usage_log VALUES (1, 3, 1772323749009, -10, 3, 1775088000000, '\x93879647cdfa027dddd65ca964cda3e5d11ce308885100778b3f4312e615e7d9', 'gateway', '{"correction_of":"uev_e5db37ffef3c67192fe6d6aa1e1bcfe52d9ff2bf219f1726775cf00b50192f19","model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 1, 1772345221361, -134, 4, 1775088000000, '\x6d336f7416fd5b7f34a12dc978ec42709118183f543b411313930a0a5f6c3ff6', 'gateway', '{"correction_of":"uev_81db02f48c6f71387c34dfabc3612fa91f1d1c17aa692e49164896095058e854","model":"large","user":3}');
INSERT INTO public.usage_log VALUES (1, 5, 1775088000000, 3, 7, 1775088000000, '\x446d0ff95f4e00ddf5f8a1af92792d06ab457d6d0bde3a8e1b6fe8ad552d7d9b', '', '');


--
-- Data for Name: usage_long_lock; Type: TABLE DATA; Schema: public; Owner: -
--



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
INSERT INTO public.usage_meter OVERRIDING SYSTEM VALUE VALUES (2, 'storage');
INSERT INTO public.usage_meter OVERRIDING SYSTEM VALUE VALUES (3, 'tokens');
INSERT INTO public.usage_meter OVERRIDING SYSTEM VALUE VALUES (4, 'users');
INSERT INTO public.usage_meter OVERRIDING SYSTEM VALUE VALUES (5, 'calls');


--
-- Data for Name: usage_order; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_outbox; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_period; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_period VALUES ('uprd_3bc864d678b120d548102135cf0e440f', 1, 1775001600000, 1777593600000, 1775001600000, 1777593600000, '{"plan":"pro","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"rates":[{"meter":"tokens","where":{"model":"large"},"perUnits":10,"unitAmount":3},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"flatAmount":0,"unitAmount":0},{"upTo":null,"flatAmount":0,"unitAmount":1}],"perUnits":1},{"meter":"seats","perUnits":1,"unitAmount":500}],"quotas":[{"per":"period","mode":"hard","limit":10,"meter":"calls","onFailure":"allow","thresholds":[80,100]}],"currency":"usd","baseAmount":2900,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', NULL, NULL, NULL, 0, false, false, '{"share":{"ms":2592000000,"cycleMs":2592000000}}', NULL, false);
INSERT INTO public.usage_period VALUES ('uprd_0fc0764efddb886edb01fd26cd161446', 3, 1775001600000, 1777593600000, 1775001600000, 1777593600000, '{"plan":"saved","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"rates":[{"meter":"tokens","where":{"model":"small"},"perUnits":1,"unitAmount":2},{"meter":"storage","perUnits":1,"unitAmount":10},{"meter":"tokens","perUnits":1,"unitAmount":5}],"currency":"usd","included":{"amount":50},"baseAmount":900,"baseTiming":"advance","discountPercent":10,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', NULL, NULL, NULL, 1, false, false, '{"share":{"ms":2592000000,"cycleMs":2592000000},"advance":{"ms":2592000000,"cycleMs":2592000000,"endsAt":"2026-05-01T00:00:00.000Z","unusedMs":0},"included":{"amount":50}}', NULL, false);
INSERT INTO public.usage_period VALUES ('uprd_c2a3c112ba8df1544d6d584f65633fc9', 2, 1775001600000, 1775088000001, 1775001600000, 1777593600000, '{"plan":"pro","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"rates":[{"meter":"tokens","where":{"model":"large"},"perUnits":10,"unitAmount":3},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"flatAmount":0,"unitAmount":0},{"upTo":null,"flatAmount":0,"unitAmount":1}],"perUnits":1},{"meter":"seats","perUnits":1,"unitAmount":500}],"quotas":[{"per":"period","mode":"hard","limit":10,"meter":"calls","onFailure":"allow","thresholds":[80,100]}],"currency":"usd","baseAmount":2900,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', 1775088000000, NULL, NULL, 1, true, true, '{"share":{"ms":2592000000,"cycleMs":2592000000}}', NULL, false);
INSERT INTO public.usage_period VALUES ('uprd_547246e6ca5e76e894f984886452d7bd', 3, 1772323200000, 1775001600000, 1772323200000, 1775001600000, '{"plan":"saved","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"rates":[{"meter":"tokens","where":{"model":"small"},"perUnits":1,"unitAmount":2},{"meter":"storage","perUnits":1,"unitAmount":10},{"meter":"tokens","perUnits":1,"unitAmount":5}],"currency":"usd","included":{"amount":50},"baseAmount":900,"baseTiming":"advance","discountPercent":10,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', 1775088000000, NULL, NULL, 2, false, false, '{"share":{"ms":2678400000,"cycleMs":2678400000},"advance":{"ms":2678400000,"cycleMs":2678400000,"endsAt":"2026-04-01T00:00:00.000Z","unusedMs":0},"included":{"amount":50}}', NULL, false);
INSERT INTO public.usage_period VALUES ('uprd_3903e854c68b72fd37cf2c7bb735b944', 1, 1772323200000, 1775001600000, 1772323200000, 1775001600000, '{"plan":"pro","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"rates":[{"meter":"tokens","where":{"model":"large"},"perUnits":10,"unitAmount":3},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"flatAmount":0,"unitAmount":0},{"upTo":null,"flatAmount":0,"unitAmount":1}],"perUnits":1},{"meter":"seats","perUnits":1,"unitAmount":500}],"quotas":[{"per":"period","mode":"hard","limit":10,"meter":"calls","onFailure":"allow","thresholds":[80,100]}],"currency":"usd","baseAmount":2900,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', 1775088000000, 1775088000000, NULL, 2, false, false, '{"share":{"ms":2678400000,"cycleMs":2678400000}}', NULL, false);
INSERT INTO public.usage_period VALUES ('uprd_a31278ddfe13322df0c7bd2ec3306d53', 2, 1772323200000, 1775001600000, 1772323200000, 1775001600000, '{"plan":"pro","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"rates":[{"meter":"tokens","where":{"model":"large"},"perUnits":10,"unitAmount":3},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"flatAmount":0,"unitAmount":0},{"upTo":null,"flatAmount":0,"unitAmount":1}],"perUnits":1},{"meter":"seats","perUnits":1,"unitAmount":500}],"quotas":[{"per":"period","mode":"hard","limit":10,"meter":"calls","onFailure":"allow","thresholds":[80,100]}],"currency":"usd","baseAmount":2900,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', 1775088000000, NULL, NULL, 1, false, true, '{"share":{"ms":2678400000,"cycleMs":2678400000}}', NULL, false);


--
-- Data for Name: usage_plan; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_plan VALUES ('uplan_ae5017dc2752fee6721173baa2c0189e', 'pro', 'options', NULL, '2027-01-05 21:35:49.750367+00', '2027-01-05 21:35:49.7614+00', NULL);
INSERT INTO public.usage_plan VALUES ('uplan_92f82ecf35438e7d128dead00f9c6b13', 'saved', 'database', NULL, '2027-01-05 21:35:49.909936+00', '2027-01-05 21:35:49.953634+00', NULL);


--
-- Data for Name: usage_plan_version; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_plan_version VALUES ('uplanv_33da67595af0f6bb3dbd401843508bd4', 'uplan_ae5017dc2752fee6721173baa2c0189e', 1, '{"rates": [{"meter": "tokens", "where": {"model": "large"}, "perUnits": 10, "unitAmount": 3}, {"meter": "tokens", "model": "graduated", "tiers": [{"upTo": 100, "flatAmount": 0, "unitAmount": 0}, {"upTo": null, "flatAmount": 0, "unitAmount": 1}], "perUnits": 1}, {"meter": "seats", "perUnits": 1, "unitAmount": 500}], "quotas": [{"per": "period", "mode": "hard", "limit": 10, "meter": "calls", "onFailure": "allow", "thresholds": [80, 100]}], "currency": "usd", "baseAmount": 2900}', 'next_period', '2027-01-05 21:35:49.763+00', '2027-01-05 21:35:49.750367+00', '2027-01-05 21:35:49.750367+00', NULL);
INSERT INTO public.usage_plan_version VALUES ('uplanv_bce1974e01ddd9a53114a139ccd2a97a', 'uplan_92f82ecf35438e7d128dead00f9c6b13', 1, '{"rates": [{"meter": "tokens", "where": {"model": "small"}, "perUnits": 1, "unitAmount": 2}, {"meter": "storage", "perUnits": 1, "unitAmount": 10}], "currency": "usd", "included": {"amount": 50}, "baseAmount": 900, "baseTiming": "advance", "discountPercent": 10}', 'next_period', '2026-03-01 00:00:00+00', '2027-01-05 21:35:49.909936+00', '2027-01-05 21:35:49.909936+00', NULL);
INSERT INTO public.usage_plan_version VALUES ('uplanv_037adf057ea24a9e897c5e8558f4ff60', 'uplan_92f82ecf35438e7d128dead00f9c6b13', 2, '{"rates": [{"meter": "tokens", "where": {"model": "small"}, "perUnits": 1, "unitAmount": 2}, {"meter": "storage", "perUnits": 1, "unitAmount": 10}, {"meter": "tokens", "perUnits": 1, "unitAmount": 5}], "currency": "usd", "included": {"amount": 50}, "baseAmount": 900, "baseTiming": "advance", "discountPercent": 10}', 'keep', '2026-03-01 00:00:00+00', '2027-01-05 21:35:49.951254+00', '2027-01-05 21:35:49.951254+00', NULL);


--
-- Data for Name: usage_problem; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_process; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_process VALUES ('00f650e1-80d5-4f6b-a6eb-9e87d8755643', 600000, 1799184949787, NULL);


--
-- Data for Name: usage_producer_key; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_property_hour; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_purchase; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_purchase_cursor; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_reservation; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_reservation VALUES ('ursv_1775088000000_4befd9f8c78766b0dd9e5e576ddc25a5', 1, 5, 2, 1775088300000, NULL, NULL, 'uprd_3bc864d678b120d548102135cf0e440f', 0, '');


--
-- Data for Name: usage_result; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_result VALUES ('ures_0c6888f7e07ba35640dfb328a4e5d4d8', 'uprd_547246e6ca5e76e894f984886452d7bd', -1, 0, 0, '{"id":"ures_0c6888f7e07ba35640dfb328a4e5d4d8","version":2,"periodId":"uprd_547246e6ca5e76e894f984886452d7bd","revision":-1,"subject":"cus_prepayer","from":"2026-03-01T00:00:00.000Z","to":"2026-04-01T00:00:00.000Z","currency":"usd","terms":{"rates":[{"meter":"tokens","where":{"model":"small"},"perUnits":1,"unitAmount":2},{"meter":"storage","perUnits":1,"unitAmount":10}],"currency":"usd","included":{"amount":50},"baseAmount":900,"baseTiming":"advance","discountPercent":10,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"inputs":{"share":{"ms":2678400000,"cycleMs":2678400000}},"lines":[{"type":"base","amount":900}],"total":900,"closedAt":"2026-03-01T00:00:00.000Z","digest":"uper_834e0845fa680cf89b93b7715c055eb7ba346c41277c15d6f4eab7eebf020a95"}', 2);
INSERT INTO public.usage_result VALUES ('ures_306d37f3c7a90591718087ead8d99611', 'uprd_0fc0764efddb886edb01fd26cd161446', -1, 0, 0, '{"id":"ures_306d37f3c7a90591718087ead8d99611","version":2,"periodId":"uprd_0fc0764efddb886edb01fd26cd161446","revision":-1,"subject":"cus_prepayer","from":"2026-04-01T00:00:00.000Z","to":"2026-05-01T00:00:00.000Z","currency":"usd","terms":{"rates":[{"meter":"tokens","where":{"model":"small"},"perUnits":1,"unitAmount":2},{"meter":"storage","perUnits":1,"unitAmount":10},{"meter":"tokens","perUnits":1,"unitAmount":5}],"currency":"usd","included":{"amount":50},"baseAmount":900,"baseTiming":"advance","discountPercent":10,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"inputs":{"share":{"ms":2592000000,"cycleMs":2592000000}},"lines":[{"type":"base","amount":900}],"total":900,"closedAt":"2026-04-02T00:00:00.000Z","digest":"uper_4fb2ffe4c47cd7ac43bf132c7e93cf1ee1cd3771073120ec5b9ca46fe42ce495"}', 2);
INSERT INTO public.usage_result VALUES ('ures_cb489e176e9c8831001892b42e815e18', 'uprd_3903e854c68b72fd37cf2c7bb735b944', 0, 2, 37218787200021, '{"id":"ures_cb489e176e9c8831001892b42e815e18","version":2,"periodId":"uprd_3903e854c68b72fd37cf2c7bb735b944","revision":0,"subject":"cus_żółw","from":"2026-03-01T00:00:00.000Z","to":"2026-04-01T00:00:00.000Z","currency":"usd","terms":{"rates":[{"meter":"tokens","where":{"model":"large"},"perUnits":10,"unitAmount":3},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"flatAmount":0,"unitAmount":0},{"upTo":null,"flatAmount":0,"unitAmount":1}],"perUnits":1},{"meter":"seats","perUnits":1,"unitAmount":500}],"quotas":[{"per":"period","mode":"hard","limit":10,"meter":"calls","onFailure":"allow","thresholds":[80,100]}],"currency":"usd","baseAmount":2900,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"inputs":{"share":{"ms":2678400000,"cycleMs":2678400000}},"lines":[{"type":"base","amount":2900},{"type":"usage","meter":"tokens","rate":0,"where":{"model":"large"},"quantity":192,"eventCount":3,"amount":57,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":192,"steps":[{"units":192,"unitAmount":3,"perUnits":10,"flatAmount":0}],"subtotal":57,"limitedBy":null},"usageDigest":"usnap_83e543dda153e93fba1760e74812e82bc661b4a95135ad94a5a08fcfef5958e7"},{"type":"usage","meter":"tokens","rate":1,"where":null,"quantity":256,"eventCount":4,"amount":156,"pricing":{"model":"graduated","netNegative":false,"includedUnits":0,"billableQuantity":256,"steps":[{"units":100,"unitAmount":0,"perUnits":1,"flatAmount":0},{"units":156,"unitAmount":1,"perUnits":1,"flatAmount":0}],"subtotal":156,"limitedBy":null},"usageDigest":"usnap_790a6cde2e84e6aafb9ec94b787b6c8e74cfab6d524ceef046113f640d088a3f"},{"type":"usage","meter":"seats","rate":2,"where":null,"aggregation":"max","quantity":134,"eventCount":7,"amount":67000,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":134,"steps":[{"units":134,"unitAmount":500,"perUnits":1,"flatAmount":0}],"subtotal":67000,"limitedBy":null},"usageDigest":"usnap_ec8875adff25f15704d5c62888e2835179a85c00ee774cafc57da46661e968e8"},{"type":"usage","meter":"users","rate":null,"where":null,"aggregation":"unique","property":"user","quantity":4,"eventCount":7,"amount":0,"pricing":null,"usageDigest":"usnap_b7a1d4966e38ce5993017bea1ea45ad6701a29234da876f652cd7394f7fd2b8e"}],"total":70113,"closedAt":"2026-04-02T00:00:00.000Z","digest":"uper_1ad9c9b334d83bced32725de6b60eb80913f12f54628bffd7cb413152260d51d"}', 2);
INSERT INTO public.usage_result VALUES ('ures_4c572339a2c725421c54459fb42d4754', 'uprd_a31278ddfe13322df0c7bd2ec3306d53', 0, 2, 5316969600003, '{"id":"ures_4c572339a2c725421c54459fb42d4754","version":2,"periodId":"uprd_a31278ddfe13322df0c7bd2ec3306d53","revision":0,"subject":"cus_erased","from":"2026-03-01T00:00:00.000Z","to":"2026-04-01T00:00:00.000Z","currency":"usd","terms":{"rates":[{"meter":"tokens","where":{"model":"large"},"perUnits":10,"unitAmount":3},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"flatAmount":0,"unitAmount":0},{"upTo":null,"flatAmount":0,"unitAmount":1}],"perUnits":1},{"meter":"seats","perUnits":1,"unitAmount":500}],"quotas":[{"per":"period","mode":"hard","limit":10,"meter":"calls","onFailure":"allow","thresholds":[80,100]}],"currency":"usd","baseAmount":2900,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"inputs":{"share":{"ms":2678400000,"cycleMs":2678400000}},"lines":[{"type":"base","amount":2900},{"type":"usage","meter":"tokens","rate":0,"where":{"model":"large"},"quantity":148,"eventCount":1,"amount":44,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":148,"steps":[{"units":148,"unitAmount":3,"perUnits":10,"flatAmount":0}],"subtotal":44,"limitedBy":null},"usageDigest":"usnap_cc8c18572513e2a5725b0e0b8ee05b8ed6b661e5a827e583845dcd4c991daa72"},{"type":"usage","meter":"tokens","rate":1,"where":null,"quantity":0,"eventCount":0,"amount":0,"pricing":{"model":"graduated","netNegative":false,"includedUnits":0,"billableQuantity":0,"steps":[{"units":0,"unitAmount":0,"perUnits":1,"flatAmount":0}],"subtotal":0,"limitedBy":null},"usageDigest":"usnap_0be6f629406b4178e114b6164dc1f06224c26c4c4af4735293319fad1e22cf58"},{"type":"usage","meter":"seats","rate":2,"where":null,"aggregation":"max","quantity":155,"eventCount":1,"amount":77500,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":155,"steps":[{"units":155,"unitAmount":500,"perUnits":1,"flatAmount":0}],"subtotal":77500,"limitedBy":null},"usageDigest":"usnap_974c589f1339f9418e4f8648324b6a4c91010edcc10e6cb28e5af55f206c3dd4"},{"type":"usage","meter":"users","rate":null,"where":null,"aggregation":"unique","property":"user","quantity":1,"eventCount":1,"amount":0,"pricing":null,"usageDigest":"usnap_022e656f7afd26f7c36fca30a82e6d36f191025efdfb45db81f7ab57341ec724"}],"total":80444,"closedAt":"2026-04-02T00:00:00.000Z","digest":"uper_40b1186536c39c48df9ad3182131cd1f09ad37c518782882d324d625cd987992"}', 2);
INSERT INTO public.usage_result VALUES ('ures_1d77ecdb86c0885ca055fdc1bfa4414f', 'uprd_547246e6ca5e76e894f984886452d7bd', 0, 2, 3544646400002, '{"id":"ures_1d77ecdb86c0885ca055fdc1bfa4414f","version":2,"periodId":"uprd_547246e6ca5e76e894f984886452d7bd","revision":0,"subject":"cus_prepayer","from":"2026-03-01T00:00:00.000Z","to":"2026-04-01T00:00:00.000Z","currency":"usd","terms":{"rates":[{"meter":"tokens","where":{"model":"small"},"perUnits":1,"unitAmount":2},{"meter":"storage","perUnits":1,"unitAmount":10},{"meter":"tokens","perUnits":1,"unitAmount":5}],"currency":"usd","included":{"amount":50},"baseAmount":900,"baseTiming":"advance","discountPercent":10,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"inputs":{"share":{"ms":2678400000,"cycleMs":2678400000},"advance":{"ms":2678400000,"cycleMs":2678400000,"endsAt":"2026-04-01T00:00:00.000Z","unusedMs":0},"included":{"amount":50},"credits":{"offers":[{"creditId":"uinc_547246e6ca5e76e894f984886452d7bd","amount":50,"effectiveAt":"2026-03-01T00:00:00.000Z","expiresAt":"2026-04-01T00:00:00.000Z","paid":false,"voids":[]},{"creditId":"ucrd_faa09adb4083cd88fd01f0ac08b96c49","amount":500,"effectiveAt":"2026-03-01T00:00:00.000Z","expiresAt":null,"paid":true,"voids":[]}],"cuts":[]}},"lines":[{"type":"usage","meter":"tokens","rate":0,"where":{"model":"small"},"quantity":0,"eventCount":0,"amount":0,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":0,"steps":[{"units":0,"unitAmount":2,"perUnits":1,"flatAmount":0}],"subtotal":0,"limitedBy":null},"usageDigest":"usnap_cf7f93519d1cb9db9d4a34a322c1815208278635cb053cc240ef627319a16b49"},{"type":"usage","meter":"storage","rate":1,"where":null,"aggregation":"time_weighted","carry":true,"quantity":28,"eventCount":1,"opening":null,"integral":"76032000000","amount":283,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":28.387096,"steps":[{"units":28.387096,"unitAmount":10,"perUnits":1,"flatAmount":0}],"subtotal":283,"limitedBy":null,"overTime":{"per":"cycle","quantity":28.387096}},"usageDigest":"usnap_f1f6dcda13f46a89476910778688d3c07e68102012f51961e76c2eb974f3aa23"},{"type":"usage","meter":"tokens","rate":2,"where":null,"quantity":40,"eventCount":1,"amount":200,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":40,"steps":[{"units":40,"unitAmount":5,"perUnits":1,"flatAmount":0}],"subtotal":200,"limitedBy":null},"usageDigest":"usnap_0910b5be61db84feb556e82f8de2dbe5ec0c42d02181ba362b67c3c4af735ffb"},{"type":"discount","amount":-48},{"type":"credit","creditId":"uinc_547246e6ca5e76e894f984886452d7bd","paid":false,"amount":-50},{"type":"credit","creditId":"ucrd_faa09adb4083cd88fd01f0ac08b96c49","paid":true,"amount":-130}],"total":255,"closedAt":"2026-04-02T00:00:00.000Z","digest":"uper_df7fce6ce669aabd406bbb3db81dfa5c6ee12724b35717390dbe87f674f32bce"}', 2);
INSERT INTO public.usage_result VALUES ('ures_0076fdaec80f145338bd6f2247273cdf', 'uprd_3903e854c68b72fd37cf2c7bb735b944', 1, 5, 40768963200028, '{"id":"ures_0076fdaec80f145338bd6f2247273cdf","version":2,"periodId":"uprd_3903e854c68b72fd37cf2c7bb735b944","revision":1,"subject":"cus_żółw","from":"2026-03-01T00:00:00.000Z","to":"2026-04-01T00:00:00.000Z","currency":"usd","terms":{"rates":[{"meter":"tokens","where":{"model":"large"},"perUnits":10,"unitAmount":3},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"flatAmount":0,"unitAmount":0},{"upTo":null,"flatAmount":0,"unitAmount":1}],"perUnits":1},{"meter":"seats","perUnits":1,"unitAmount":500}],"quotas":[{"per":"period","mode":"hard","limit":10,"meter":"calls","onFailure":"allow","thresholds":[80,100]}],"currency":"usd","baseAmount":2900,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"inputs":{"share":{"ms":2678400000,"cycleMs":2678400000}},"lines":[{"type":"usage","meter":"tokens","rate":0,"where":{"model":"large"},"quantity":-10,"eventCount":1,"amount":-3,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":182,"steps":[{"units":182,"unitAmount":3,"perUnits":10,"flatAmount":0}],"subtotal":54,"limitedBy":null},"usageDigest":"usnap_56786d97d628c4a9b24ec430084b3704651eb3138e2da05b2168f8a0bdfd2365","cumulative":{"quantity":182,"eventCount":4,"amount":54}},{"type":"usage","meter":"tokens","rate":1,"where":null,"quantity":0,"eventCount":0,"amount":0,"pricing":{"model":"graduated","netNegative":false,"includedUnits":0,"billableQuantity":256,"steps":[{"units":100,"unitAmount":0,"perUnits":1,"flatAmount":0},{"units":156,"unitAmount":1,"perUnits":1,"flatAmount":0}],"subtotal":156,"limitedBy":null},"usageDigest":"usnap_790a6cde2e84e6aafb9ec94b787b6c8e74cfab6d524ceef046113f640d088a3f","cumulative":{"quantity":256,"eventCount":4,"amount":156}},{"type":"usage","meter":"seats","rate":2,"where":null,"aggregation":"max","quantity":-21,"eventCount":1,"amount":-10500,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":113,"steps":[{"units":113,"unitAmount":500,"perUnits":1,"flatAmount":0}],"subtotal":56500,"limitedBy":null},"usageDigest":"usnap_cb286c50bce9f453e668fd0ba8e34517ff7014dd0cbe49496eab7c0e092b288f","cumulative":{"quantity":113,"eventCount":8,"amount":56500}},{"type":"usage","meter":"users","rate":null,"where":null,"aggregation":"unique","property":"user","quantity":0,"eventCount":0,"amount":0,"pricing":null,"usageDigest":"usnap_b7a1d4966e38ce5993017bea1ea45ad6701a29234da876f652cd7394f7fd2b8e","cumulative":{"quantity":4,"eventCount":7,"amount":0}}],"total":-10503,"closedAt":"2026-04-02T00:00:00.000Z","digest":"uper_038da2c42e38487ca958c26388f44c3fd6d985c26882e6103c893815e7fff3ab"}', 2);
INSERT INTO public.usage_result VALUES ('ures_52b28f97c8ab90d01a59191d19ad7eef', 'uprd_c2a3c112ba8df1544d6d584f65633fc9', 0, 6, 0, '{"id":"ures_52b28f97c8ab90d01a59191d19ad7eef","version":2,"periodId":"uprd_c2a3c112ba8df1544d6d584f65633fc9","revision":0,"subject":"cus_erased","from":"2026-04-01T00:00:00.000Z","to":"2026-04-02T00:00:00.001Z","currency":"usd","terms":{"rates":[{"meter":"tokens","where":{"model":"large"},"perUnits":10,"unitAmount":3},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"flatAmount":0,"unitAmount":0},{"upTo":null,"flatAmount":0,"unitAmount":1}],"perUnits":1},{"meter":"seats","perUnits":1,"unitAmount":500}],"quotas":[{"per":"period","mode":"hard","limit":10,"meter":"calls","onFailure":"allow","thresholds":[80,100]}],"currency":"usd","baseAmount":2900,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}},"inputs":{"share":{"ms":2592000000,"cycleMs":2592000000}},"lines":[{"type":"base","amount":2900},{"type":"usage","meter":"tokens","rate":0,"where":{"model":"large"},"quantity":0,"eventCount":0,"amount":0,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":0,"steps":[{"units":0,"unitAmount":3,"perUnits":10,"flatAmount":0}],"subtotal":0,"limitedBy":null},"usageDigest":"usnap_599f493d4205152ced1bc52c5f15d7647b00f2ac7861f8fb85a3fce85e90b91f"},{"type":"usage","meter":"tokens","rate":1,"where":null,"quantity":0,"eventCount":0,"amount":0,"pricing":{"model":"graduated","netNegative":false,"includedUnits":0,"billableQuantity":0,"steps":[{"units":0,"unitAmount":0,"perUnits":1,"flatAmount":0}],"subtotal":0,"limitedBy":null},"usageDigest":"usnap_c115f2fceec4d599e2fa5efe81ab9d3050281c52330dc87316e8675c4b92fd4f"},{"type":"usage","meter":"seats","rate":2,"where":null,"aggregation":"max","quantity":0,"eventCount":0,"amount":0,"pricing":{"model":"per_unit","netNegative":false,"includedUnits":0,"billableQuantity":0,"steps":[{"units":0,"unitAmount":500,"perUnits":1,"flatAmount":0}],"subtotal":0,"limitedBy":null},"usageDigest":"usnap_d3e3b1356282489c4ec0414991b4c56d6fe59f648872feeaaf3065000cb384a1"}],"total":2900,"closedAt":"2026-04-02T00:00:00.000Z","digest":"uper_86a8588f999145925edd6e1ce5a6f2883556ab8ae793f9e6fd796e56ed581e1b"}', 2);


--
-- Data for Name: usage_result_state; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (1, 'ures_0c6888f7e07ba35640dfb328a4e5d4d8', NULL, NULL, '\x');
INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (2, 'ures_306d37f3c7a90591718087ead8d99611', NULL, NULL, '\x');
INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (3, 'ures_cb489e176e9c8831001892b42e815e18', NULL, NULL, '\x0000006c00078318fc9d0311ce1e00ca726ffbf796955d9bd5122dd71e700d1e0e93bdbf03114806000783191cdcf8f765c313db978cdf0f531def6a200dcf731950a18eac00c53f5af5275c0007831b622ea986fb349b7bc696806beb749eec23201802aafe6d62c9876ec999bbda600000006c00078318c98e725e092e701fa22137a1e3404fca325ad938a8f9d527c37ed8276c3724b20007831a7d80a346b47a5bce4fb71739238bb74293f2a671fcc04348c8fd1d8f4774e85a0007831d5873fd17159159fef4b3920e156d579be88a1eb7e9961fd0d47d7575605454b0000000b4000783181e1c73f27b1707661e60466ecde0d55bd21bfc81f7c2a9b4f334164490502e95000783195aa4361cbaf57944851ee997b29ba8bc44d2371cc7e7aa869a53440e4836419c0007831a1926decc0a1a0519f74fb261967522a2fe6bd7cefae89eb781386d2f3413ccec0007831cbf000546051ace628f7f70b937791971840474eb26f94ce4e36725b56d4b92560007831ee5f2f0cb38ec37caa7e309ab5acaefcef5c1b4073c8d49ee7e6bbf3d0f8387da000000d8000783184c198792b6413c61e92a273850ed12961429ffced316991a064c9cfd607585bc00078319726b7aa3f3570976008019087d47b05cb4aafb383117e24f86a4d7134f7cb1560007831a1cc9513b6462c6f62d85f2f2441779fabeb40e86fe5b622c7e3ee64a8c5c7f950007831bb5c4b3389649252916a2eeb633f6cf0761ef0ac772721cb7d4b0c9c09345b47b0007831c1de6b918afc0f21611a078690981c36eb470e6d352f3b4e61a33f62122fcfe510007831e3622613ff96718614d98cbf7e572370f428ec9679c31942173cdfcc50c3b1bcd');
INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (5, 'ures_1d77ecdb86c0885ca055fdc1bfa4414f', NULL, NULL, '\x0000000000000024000783f0845ae9df8865385a770f4c7c59349bb297f4795774fe90f341a95911cc0cca9200000024000783f0659ed6b94605531b916504f7415522d1880ef755131786e17464d25cb5e47041');
INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (6, 'ures_0076fdaec80f145338bd6f2247273cdf', NULL, NULL, '\x0000006c00078318a65bf145e99cef334766e4551efe12e973d3cd68ab9df7f88ca0e7cfa0b10fa4000783191cdcf8f765c313db978cdf0f531def6a200dcf731950a18eac00c53f5af5275c0007831b622ea986fb349b7bc696806beb749eec23201802aafe6d62c9876ec999bbda600000006c00078318c98e725e092e701fa22137a1e3404fca325ad938a8f9d527c37ed8276c3724b20007831a7d80a346b47a5bce4fb71739238bb74293f2a671fcc04348c8fd1d8f4774e85a0007831d5873fd17159159fef4b3920e156d579be88a1eb7e9961fd0d47d7575605454b0000000b4000783181e1c73f27b1707661e60466ecde0d55bd21bfc81f7c2a9b4f334164490502e95000783195aa4361cbaf57944851ee997b29ba8bc44d2371cc7e7aa869a53440e4836419c0007831a1926decc0a1a0519f74fb261967522a2fe6bd7cefae89eb781386d2f3413ccec0007831cbf000546051ace628f7f70b937791971840474eb26f94ce4e36725b56d4b92560007831e70e1eed7ba6fddcacd39d3a058dd8d796547513bae84474b1071e97944163a92000000d8000783184c198792b6413c61e92a273850ed12961429ffced316991a064c9cfd607585bc00078319726b7aa3f3570976008019087d47b05cb4aafb383117e24f86a4d7134f7cb1560007831a1cc9513b6462c6f62d85f2f2441779fabeb40e86fe5b622c7e3ee64a8c5c7f950007831bb5c4b3389649252916a2eeb633f6cf0761ef0ac772721cb7d4b0c9c09345b47b0007831c1de6b918afc0f21611a078690981c36eb470e6d352f3b4e61a33f62122fcfe510007831e3622613ff96718614d98cbf7e572370f428ec9679c31942173cdfcc50c3b1bcd');
INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (4, 'ures_4c572339a2c725421c54459fb42d4754', NULL, NULL, NULL);
INSERT INTO public.usage_result_state OVERRIDING SYSTEM VALUE VALUES (7, 'ures_52b28f97c8ab90d01a59191d19ad7eef', NULL, NULL, NULL);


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

INSERT INTO public.usage_subject OVERRIDING SYSTEM VALUE VALUES (3, '\x71610a2106071183120d37b55f1f65b80c0285ff514038ffab857fe438c7e9ad', 'cus_prepayer', NULL, NULL, NULL);
INSERT INTO public.usage_subject OVERRIDING SYSTEM VALUE VALUES (2, '\x8b9d5749ca041f988ccb39a440151a4a881165f042ebf328cb2437aea9a1fdd0', NULL, 1775088000001, NULL, NULL);
INSERT INTO public.usage_subject OVERRIDING SYSTEM VALUE VALUES (1, '\x9892ed1484cc255bb3d0230d73d3a145c6808e295a5332ef6a935a0a0cc3b849', 'cus_żółw', NULL, NULL, NULL);


--
-- Data for Name: usage_subscription; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_subscription VALUES (1, 'cus_żółw', '{"plan":"pro","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"rates":[{"meter":"tokens","where":{"model":"large"},"perUnits":10,"unitAmount":3},{"meter":"tokens","model":"graduated","tiers":[{"upTo":100,"flatAmount":0,"unitAmount":0},{"upTo":null,"flatAmount":0,"unitAmount":1}],"perUnits":1},{"meter":"seats","perUnits":1,"unitAmount":500}],"quotas":[{"per":"period","mode":"hard","limit":10,"meter":"calls","onFailure":"allow","thresholds":[80,100]}],"currency":"usd","baseAmount":2900,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', 1777593600000, 1777593600000, '{}');
INSERT INTO public.usage_subscription VALUES (3, 'cus_prepayer', '{"plan":"saved","overrides":null,"anchor":"2026-03-01T00:00:00.000Z","interval":"month","timeZone":"UTC"}', '{"rates":[{"meter":"tokens","where":{"model":"small"},"perUnits":1,"unitAmount":2},{"meter":"storage","perUnits":1,"unitAmount":10},{"meter":"tokens","perUnits":1,"unitAmount":5}],"currency":"usd","included":{"amount":50},"baseAmount":900,"baseTiming":"advance","discountPercent":10,"meters":{"storage":{"aggregation":"time_weighted","carry":true},"seats":{"aggregation":"max"},"users":{"aggregation":"unique","property":"user"}}}', 1777593600000, 1777593600000, '{}');


--
-- Data for Name: usage_survey; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_threshold_check; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: usage_wallet; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_wallet VALUES (3, '155798', false, '{}');


--
-- Data for Name: usage_watched_meter; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.usage_watched_meter VALUES ('calls');


--
-- Name: usage_credit_position_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_credit_position_seq', 1, true);


--
-- Name: usage_meter_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_meter_id_seq', 5, true);


--
-- Name: usage_outbox_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_outbox_id_seq', 7, true);


--
-- Name: usage_problem_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_problem_id_seq', 1, false);


--
-- Name: usage_result_state_position_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_result_state_position_seq', 7, true);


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

SELECT pg_catalog.setval('public.usage_subject_id_seq', 3, true);


--
-- Name: usage_threshold_check_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.usage_threshold_check_id_seq', 1, false);


--
-- Name: usage_counter usage_counter_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_counter
    ADD CONSTRAINT usage_counter_pkey PRIMARY KEY (meter_id, subject_id, to_ms, from_ms, per);


--
-- Name: usage_credit_draw usage_credit_draw_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_credit_draw
    ADD CONSTRAINT usage_credit_draw_pkey PRIMARY KEY (subject_id, result_id, credit_id);


--
-- Name: usage_credit usage_credit_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_credit
    ADD CONSTRAINT usage_credit_pkey PRIMARY KEY (id);


--
-- Name: usage_credit_void usage_credit_void_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_credit_void
    ADD CONSTRAINT usage_credit_void_pkey PRIMARY KEY (credit_id, key);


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
-- Name: usage_limit usage_limit_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_limit
    ADD CONSTRAINT usage_limit_pkey PRIMARY KEY (subject_id);


--
-- Name: usage_line_total usage_line_total_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_line_total
    ADD CONSTRAINT usage_line_total_pkey PRIMARY KEY (subject_id, meter_id, from_ms, to_ms, lines_hash);


--
-- Name: usage_long_lock usage_long_lock_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_long_lock
    ADD CONSTRAINT usage_long_lock_pkey PRIMARY KEY (subject_id);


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
-- Name: usage_order usage_order_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_order
    ADD CONSTRAINT usage_order_pkey PRIMARY KEY (id);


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
-- Name: usage_plan usage_plan_name_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_plan
    ADD CONSTRAINT usage_plan_name_key UNIQUE (name);


--
-- Name: usage_plan usage_plan_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_plan
    ADD CONSTRAINT usage_plan_pkey PRIMARY KEY (id);


--
-- Name: usage_plan_version usage_plan_version_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_plan_version
    ADD CONSTRAINT usage_plan_version_pkey PRIMARY KEY (id);


--
-- Name: usage_plan_version usage_plan_version_plan_id_version_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_plan_version
    ADD CONSTRAINT usage_plan_version_plan_id_version_key UNIQUE (plan_id, version);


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
-- Name: usage_process usage_process_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_process
    ADD CONSTRAINT usage_process_pkey PRIMARY KEY (id);


--
-- Name: usage_producer_key usage_producer_key_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_producer_key
    ADD CONSTRAINT usage_producer_key_pkey PRIMARY KEY (id);


--
-- Name: usage_producer_key usage_producer_key_token_hash_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_producer_key
    ADD CONSTRAINT usage_producer_key_token_hash_key UNIQUE (token_hash);


--
-- Name: usage_property_hour usage_property_hour_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_property_hour
    ADD CONSTRAINT usage_property_hour_pkey PRIMARY KEY (subject_id, meter_id, hour, names);


--
-- Name: usage_purchase_cursor usage_purchase_cursor_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_purchase_cursor
    ADD CONSTRAINT usage_purchase_cursor_pkey PRIMARY KEY (feed);


--
-- Name: usage_purchase usage_purchase_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_purchase
    ADD CONSTRAINT usage_purchase_pkey PRIMARY KEY (order_id);


--
-- Name: usage_reservation usage_reservation_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_reservation
    ADD CONSTRAINT usage_reservation_key_key UNIQUE (key);


--
-- Name: usage_reservation usage_reservation_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_reservation
    ADD CONSTRAINT usage_reservation_pkey PRIMARY KEY (id, part);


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
-- Name: usage_threshold_check usage_threshold_check_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_threshold_check
    ADD CONSTRAINT usage_threshold_check_pkey PRIMARY KEY (id);


--
-- Name: usage_wallet usage_wallet_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_wallet
    ADD CONSTRAINT usage_wallet_pkey PRIMARY KEY (subject_id);


--
-- Name: usage_watched_meter usage_watched_meter_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_watched_meter
    ADD CONSTRAINT usage_watched_meter_pkey PRIMARY KEY (name);


--
-- Name: usage_counter_end; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_counter_end ON public.usage_counter USING btree (to_ms) WHERE (subject_id > 0);


--
-- Name: usage_credit_subject; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_credit_subject ON public.usage_credit USING btree (subject_id);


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
-- Name: usage_line_total_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_line_total_age ON public.usage_line_total USING btree (stored_day) WHERE (subject_id > 0);


--
-- Name: usage_log_corrections; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_log_corrections ON public.usage_log USING btree (subject_id, meter_id, occurred_ms) WHERE (strpos(properties, '"correction_of":'::text) > 0);


--
-- Name: usage_log_key; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX usage_log_key ON public.usage_log USING btree (key);

ALTER TABLE ONLY public.usage_log REPLICA IDENTITY USING INDEX usage_log_key;


--
-- Name: usage_log_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_log_time ON public.usage_log USING btree (subject_id, meter_id, occurred_ms);


--
-- Name: usage_order_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_order_due ON public.usage_order USING btree (due_ms) WHERE (due_ms IS NOT NULL);


--
-- Name: usage_order_waiting; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX usage_order_waiting ON public.usage_order USING btree (subject_id, currency) WHERE (status = 'waiting'::text);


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
-- Name: usage_period_open; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_period_open ON public.usage_period USING btree (subject_id, to_ms) WHERE ((closed_ms IS NULL) AND (choice IS NOT NULL));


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
-- Name: usage_purchase_retry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_purchase_retry ON public.usage_purchase USING btree (retry_ms) WHERE (retry_ms IS NOT NULL);


--
-- Name: usage_reservation_end; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_reservation_end ON public.usage_reservation USING btree (expires_ms) WHERE (subject_id > 0);


--
-- Name: usage_reservation_held; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_reservation_held ON public.usage_reservation USING btree (subject_id, meter_id, expires_ms) WHERE (settled_ms IS NULL);


--
-- Name: usage_result_closed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_result_closed ON public.usage_result USING btree (((document ->> 'closedAt'::text)) COLLATE "C");


--
-- Name: usage_result_invoice; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_result_invoice ON public.usage_result_state USING btree (invoice_id) WHERE (invoice_id IS NOT NULL);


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
-- Name: usage_wallet_unreviewed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_wallet_unreviewed ON public.usage_wallet USING btree (subject_id) WHERE unreviewed;


--
-- Name: usage_credit usage_credit_append_only; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_credit_append_only BEFORE DELETE OR UPDATE ON public.usage_credit FOR EACH ROW EXECUTE FUNCTION public.usage_refuse_credit_change();


--
-- Name: usage_credit usage_credit_no_truncate; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_credit_no_truncate BEFORE TRUNCATE ON public.usage_credit FOR EACH STATEMENT EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_credit_void usage_credit_void_append_only; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_credit_void_append_only BEFORE DELETE OR UPDATE ON public.usage_credit_void FOR EACH ROW EXECUTE FUNCTION public.usage_refuse_credit_change();


--
-- Name: usage_credit_void usage_credit_void_no_truncate; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_credit_void_no_truncate BEFORE TRUNCATE ON public.usage_credit_void FOR EACH STATEMENT EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_log usage_log_append_only; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_append_only BEFORE DELETE OR UPDATE ON public.usage_log FOR EACH ROW EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_log usage_log_lower_days; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_lower_days AFTER DELETE ON public.usage_log REFERENCING OLD TABLE AS erased FOR EACH STATEMENT EXECUTE FUNCTION public.usage_lower_days();


--
-- Name: usage_log usage_log_no_truncate; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_no_truncate BEFORE TRUNCATE ON public.usage_log FOR EACH STATEMENT EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_log usage_log_queue_threshold_checks; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_queue_threshold_checks AFTER INSERT ON public.usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION public.usage_queue_threshold_checks();


--
-- Name: usage_log usage_log_raise_counters; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_raise_counters AFTER INSERT ON public.usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION public.usage_raise_counters();


--
-- Name: usage_log usage_log_roll_up; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_roll_up AFTER INSERT ON public.usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION public.usage_roll_up();


--
-- Name: usage_log usage_log_stamp_wallets; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_log_stamp_wallets AFTER INSERT ON public.usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION public.usage_stamp_wallets();


--
-- Name: calls usage_metered_c8e1b07e7980f885; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_metered_c8e1b07e7980f885 AFTER INSERT ON public.calls REFERENCING NEW TABLE AS inserted FOR EACH STATEMENT EXECUTE FUNCTION public.usage_metered_c8e1b07e7980f885();


--
-- Name: usage_period usage_period_stamp_wallet; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_period_stamp_wallet AFTER INSERT OR DELETE OR UPDATE OF to_ms, terms, inputs, closed_ms ON public.usage_period FOR EACH ROW EXECUTE FUNCTION public.usage_stamp_period_wallet();


--
-- Name: usage_plan_version usage_plan_version_immutable; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_plan_version_immutable BEFORE DELETE OR UPDATE ON public.usage_plan_version FOR EACH ROW EXECUTE FUNCTION public.usage_refuse_version_change();


--
-- Name: usage_result usage_result_append_only; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_result_append_only BEFORE DELETE OR UPDATE ON public.usage_result FOR EACH ROW EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_result usage_result_no_truncate; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_result_no_truncate BEFORE TRUNCATE ON public.usage_result FOR EACH STATEMENT EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_result usage_result_of_its_version; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_result_of_its_version BEFORE INSERT ON public.usage_result FOR EACH ROW WHEN ((new.version = 1)) EXECUTE FUNCTION public.usage_refuse_old_rules();


--
-- Name: usage_sink_commit usage_sink_commit_no_truncate; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER usage_sink_commit_no_truncate BEFORE TRUNCATE ON public.usage_sink_commit FOR EACH STATEMENT EXECUTE FUNCTION public.usage_refuse_change();


--
-- Name: usage_plan_version usage_plan_version_plan_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_plan_version
    ADD CONSTRAINT usage_plan_version_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.usage_plan(id);


--
-- PostgreSQL database dump complete
--

\unrestrict uZW7JeDCpIO5IE2KbmBA5GrOKCvmNxSLpzhgyEl2jqfzpuf379Jjia8luv9QtVt

