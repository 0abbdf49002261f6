-- Views for reporting tools. They have a schema of their own, because Medusa's test runner truncates all that it
-- finds beside the tables, and fails on a view. Columns may be added, but never changed or removed.
do $views$
declare
  path text := current_setting('search_path');
  target text := 'medusa_usage' || coalesce('_' || nullif(current_schema(), 'public'), '');
begin
  execute format('create schema if not exists %I', target);
  perform set_config('search_path', format('%I, %s', target, path), true);

  create view events as
  select 'uev_' || encode(l.key, 'hex') as key, m.name as meter, s.name as subject, l.quantity,
    to_timestamp(l.occurred_ms / 1000.0) as occurred_at, to_timestamp(l.recorded_ms / 1000.0) as recorded_at,
    nullif(l.source, '') as source, nullif(l.properties, '')::jsonb as properties
  from usage_log l join usage_meter m on m.id = l.meter_id join usage_subject s on s.id = l.subject_id
  -- A move leaves a copy behind, which is no longer the whole meter.
  where m.name not in (select meter from usage_home where sink <> 'postgres');

  create view daily_totals as
  select (occurred_at at time zone 'UTC')::date as day, meter, subject, sum(quantity) as quantity,
    count(*) as event_count
  from events group by 1, 2, 3;

  create view bill_lines as
  select r.id as result_id, r.period_id, r.revision, d.subject, p.choice ->> 'plan' as plan,
    d."from" as starts_at, d."to" as ends_at, d."closedAt" as closed_at, lower(d.currency) as currency,
    l.position::integer as position, l.line ->> 'type' as type, l.line ->> 'meter' as meter,
    nullif(l.line -> 'where', 'null') as properties, (l.line ->> 'quantity')::bigint as quantity,
    (l.line ->> 'amount')::bigint as amount, to_timestamp(s.invoiced_ms / 1000.0) as invoiced_at, s.invoice_id
  from usage_result r join usage_period p on p.id = r.period_id join usage_result_state s on s.result_id = r.id,
    json_to_record(r.document)
      as d(subject text, "from" timestamptz, "to" timestamptz, "closedAt" timestamptz, currency text, lines jsonb),
    jsonb_array_elements(d.lines) with ordinality as l(line, position);

  create view credits as
  select c.id, s.name as subject, c.currency, c.paid, c.amount,
    (select coalesce(sum(amount), 0)::bigint from usage_credit_draw
     where subject_id = c.subject_id and credit_id = c.id) as drawn,
    (select coalesce(sum(taken), 0)::bigint from usage_credit_void where credit_id = c.id) as voided,
    to_timestamp(c.granted_ms / 1000.0) as granted_at, to_timestamp(c.effective_ms / 1000.0) as effective_at,
    to_timestamp(c.expires_ms / 1000.0) as expires_at
  from usage_credit c join usage_subject s on s.id = c.subject_id;

  perform set_config('search_path', path, true);
exception when insufficient_privilege then
  raise warning 'medusa-usage: the SQL views were left out, because this role may not create the schema %', target;
end $views$;

-- down
do $views$ begin
  execute format('drop schema if exists %I cascade',
    'medusa_usage' || coalesce('_' || nullif(current_schema(), 'public'), ''));
end $views$;
