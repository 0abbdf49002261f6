-- What usage_credit_draw should hold for a subject, from the results themselves.
create function usage_result_draws(of_subject integer) returns setof usage_credit_draw language sql stable as $$
  select p.subject_id, r.id, line ->> 'creditId', p.from_ms, -(line ->> 'amount')::bigint
  from usage_period p join usage_result r on r.period_id = p.id, json_array_elements(r.document -> 'lines') as line
  where p.subject_id = of_subject and line ->> 'type' = 'credit'
$$;
