-- All that a subject's balance follows from, apart from the log, in one snapshot. Terms come only with the periods
-- that may have to be rated again: from the first that is open, has late usage or a hold, or counts toward the running one.
create function usage_credit_book(of_subject integer, instant bigint) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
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
