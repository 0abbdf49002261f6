-- For each event of locked subjects: 0 to keep it, 1 to keep it without metadata, 2 to drop it.
create function usage_apply_cutoffs(
  names text[], ids integer[], subject_numbers integer[], keys bytea, occurred bigint[], accepted bigint[]
) returns integer[] language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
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
