-- Events name their subject and meter by a 1-based index. Keys are 32 bytes each; texts are one a line.
-- With subject_ids, the caller has locked the subjects and found no cutoffs.
-- Returns a letter for each event (written, duplicate or conflict), or null when all were written.
create function usage_append(
  subjects text[], meters text[], subject_numbers integer[], meter_numbers integer[], keys bytea,
  occurred bigint[], accepted bigint[], quantities bigint[], source_lines text, property_lines text,
  metadata_lines text, expect_known boolean, subject_ids integer[]
) returns text language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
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
