-- Locks subjects until the transaction ends. New ones are created in the order of their hashes, and then all are
-- locked in the order of their ids. Nothing locks subjects in any other way, so these locks cannot deadlock.
create function usage_lock_subjects(names text[], out ids integer[], out has_cutoffs boolean)
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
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
