-- All that a quota decision needs, from one snapshot: a row is in a counter or in the inbox, never both.
-- What belongs to the subject, and not to the meter, is null where the row before has the same subject.
create function usage_quota_facts(subjects text[], meters text[], locking boolean)
returns table (
  now_ms bigint, subject_id integer, next_period_ms bigint, period json, counters text, reserved numeric,
  has_cutoffs boolean, limits json, plans_revision text, wallet json
) language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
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
