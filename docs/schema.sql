-- Today's tables, indexes and triggers, written by `npm run sql` from a migrated database.
-- Each function, view and type has a file of its own, in src/modules/usage/<feature>/sql.

create table usage_counter (
  meter_id integer not null,
  subject_id integer not null,
  to_ms bigint not null,
  from_ms bigint not null,
  per text collate "C" not null,
  used numeric not null,
  corrected numeric not null,
  granted numeric not null,
  announced text[] not null,
  PRIMARY KEY (meter_id, subject_id, to_ms, from_ms, per)
) with (fillfactor=50);
CREATE INDEX usage_counter_end ON usage_counter USING btree (to_ms) WHERE (subject_id > 0);

create table usage_credit (
  id text collate "C" not null,
  subject_id integer not null,
  "position" bigint not null generated always as identity,
  amount bigint not null,
  currency text not null,
  paid boolean not null,
  granted_ms bigint not null,
  effective_ms bigint not null,
  expires_ms bigint,
  CHECK ((amount > 0)),
  CHECK ((expires_ms > effective_ms)),
  PRIMARY KEY (id)
);
CREATE INDEX usage_credit_subject ON usage_credit USING btree (subject_id);
CREATE TRIGGER usage_credit_append_only BEFORE DELETE OR UPDATE ON usage_credit FOR EACH ROW EXECUTE FUNCTION usage_refuse_credit_change();
CREATE TRIGGER usage_credit_no_truncate BEFORE TRUNCATE ON usage_credit FOR EACH STATEMENT EXECUTE FUNCTION usage_refuse_change();

create table usage_credit_draw (
  subject_id integer not null,
  result_id text collate "C" not null,
  credit_id text collate "C" not null,
  period_from_ms bigint not null,
  amount bigint not null,
  PRIMARY KEY (subject_id, result_id, credit_id)
);

create table usage_credit_void (
  credit_id text collate "C" not null,
  key text collate "C" not null,
  at_ms bigint not null,
  amount bigint not null,
  taken bigint not null,
  CHECK ((amount > 0)),
  PRIMARY KEY (credit_id, key)
);
CREATE TRIGGER usage_credit_void_append_only BEFORE DELETE OR UPDATE ON usage_credit_void FOR EACH ROW EXECUTE FUNCTION usage_refuse_credit_change();
CREATE TRIGGER usage_credit_void_no_truncate BEFORE TRUNCATE ON usage_credit_void FOR EACH STATEMENT EXECUTE FUNCTION usage_refuse_change();

create table usage_day (
  day integer not null,
  meter_id integer not null,
  writer integer not null,
  event_count bigint not null,
  total numeric not null,
  PRIMARY KEY (day, meter_id, writer)
) with (fillfactor=50);

create table usage_erased_key (
  fingerprint bigint not null,
  subject_id integer not null,
  PRIMARY KEY (subject_id, fingerprint)
);

create table usage_grant (
  subject_id integer not null,
  key text collate "C" not null,
  per text not null,
  quantity bigint not null,
  granted_ms bigint not null,
  revoked_ms bigint,
  PRIMARY KEY (subject_id, key)
);

create table usage_home (
  meter text collate "C" not null,
  sink text not null,
  adopted boolean not null,
  target text,
  move bigint,
  "position" json,
  PRIMARY KEY (meter)
);

create table usage_hour (
  subject_id integer not null,
  meter_id integer not null,
  event_count bigint not null,
  first_ms bigint not null,
  last_ms bigint not null,
  last_sequence bigint not null,
  largest bigint not null,
  hour integer not null,
  total numeric not null,
  hash bytea,
  arrivals numeric,
  PRIMARY KEY (subject_id, meter_id, hour)
) with (fillfactor=80);
CREATE INDEX usage_hour_meter ON usage_hour USING btree (meter_id, hour) WHERE (subject_id > 0);
CREATE INDEX usage_hour_unhashed ON usage_hour USING btree (hour) WHERE (hash IS NULL);

create table usage_inbox (
  occurred_ms bigint not null,
  meter text not null,
  subject text,
  quantity text,
  source text not null,
  problem text
) with (autovacuum_vacuum_scale_factor=0, autovacuum_vacuum_threshold=10000);
CREATE INDEX usage_inbox_subject ON usage_inbox USING btree (hashtext(subject));
alter table usage_inbox replica identity full;

create table usage_limit (
  subject_id integer not null,
  quotas json not null,
  spend_limit bigint,
  customer_spend_limit bigint,
  PRIMARY KEY (subject_id)
);

create table usage_line_total (
  subject_id integer not null,
  meter_id integer not null,
  from_ms bigint not null,
  to_ms bigint not null,
  event_count bigint not null,
  last_sequence bigint not null,
  stored_day integer not null,
  lines_hash text collate "C" not null,
  totals numeric[] not null,
  event_counts bigint[] not null,
  lines jsonb not null,
  PRIMARY KEY (subject_id, meter_id, from_ms, to_ms, lines_hash)
) with (fillfactor=70);
CREATE INDEX usage_line_total_age ON usage_line_total USING btree (stored_day) WHERE (subject_id > 0);

create table usage_log (
  subject_id integer not null,
  meter_id integer not null,
  occurred_ms bigint not null,
  quantity bigint not null,
  sequence bigint not null,
  recorded_ms bigint not null,
  key bytea not null,
  source text not null,
  properties text not null
);
CREATE INDEX usage_log_corrections ON usage_log USING btree (subject_id, meter_id, occurred_ms) WHERE (strpos(properties, '"correction_of":'::text) > 0);
CREATE INDEX usage_log_time ON usage_log USING btree (subject_id, meter_id, occurred_ms);
CREATE UNIQUE INDEX usage_log_key ON usage_log USING btree (key);
alter table usage_log replica identity using index usage_log_key;
CREATE TRIGGER usage_log_append_only BEFORE DELETE OR UPDATE ON usage_log FOR EACH ROW EXECUTE FUNCTION usage_refuse_change();
CREATE TRIGGER usage_log_lower_days AFTER DELETE ON usage_log REFERENCING OLD TABLE AS erased FOR EACH STATEMENT EXECUTE FUNCTION usage_lower_days();
CREATE TRIGGER usage_log_no_truncate BEFORE TRUNCATE ON usage_log FOR EACH STATEMENT EXECUTE FUNCTION usage_refuse_change();
CREATE TRIGGER usage_log_queue_threshold_checks AFTER INSERT ON usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION usage_queue_threshold_checks();
CREATE TRIGGER usage_log_raise_counters AFTER INSERT ON usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION usage_raise_counters();
CREATE TRIGGER usage_log_roll_up AFTER INSERT ON usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION usage_roll_up();
CREATE TRIGGER usage_log_stamp_wallets AFTER INSERT ON usage_log REFERENCING NEW TABLE AS appended FOR EACH STATEMENT EXECUTE FUNCTION usage_stamp_wallets();

create table usage_long_lock (
  subject_id integer not null,
  PRIMARY KEY (subject_id)
);

create table usage_metadata (
  occurred_ms bigint not null,
  subject_id integer not null,
  key bytea not null,
  metadata text not null,
  PRIMARY KEY (subject_id, occurred_ms, key)
);

create table usage_meter (
  id integer not null generated always as identity,
  name text collate "C" not null,
  UNIQUE (name),
  PRIMARY KEY (id)
);

create table usage_order (
  id text collate "C" not null,
  subject_id integer not null,
  subject text not null,
  currency text not null,
  status text not null default 'waiting'::text,
  amount bigint not null,
  result_count integer not null,
  last_result_ms bigint not null,
  collects boolean not null default false,
  placed_ms bigint,
  paid_ms bigint,
  attempt integer not null default 0,
  charge json,
  declines integer not null default 0,
  charge_ms bigint default 0,
  problem json,
  failures integer not null default 0,
  due_ms bigint,
  lease integer not null default 0,
  leased_until_ms bigint not null default 0,
  PRIMARY KEY (id)
);
CREATE INDEX usage_order_due ON usage_order USING btree (due_ms) WHERE (due_ms IS NOT NULL);
CREATE UNIQUE INDEX usage_order_waiting ON usage_order USING btree (subject_id, currency) WHERE (status = 'waiting'::text);

create table usage_outbox (
  id bigint not null generated always as identity,
  name text not null,
  data json not null,
  PRIMARY KEY (id)
);

create table usage_period (
  id text collate "C" not null,
  subject_id integer not null,
  from_ms bigint not null,
  to_ms bigint not null,
  quota_from_ms bigint not null,
  quota_to_ms bigint not null,
  choice json,
  terms json,
  closed_ms bigint,
  adjusted_ms bigint,
  late_sequence bigint,
  uninvoiced integer not null default 0,
  is_last boolean not null default false,
  erased boolean not null default false,
  inputs json,
  prior_from_ms bigint,
  trial boolean not null default false,
  CHECK ((from_ms < to_ms)),
  PRIMARY KEY (id)
);
CREATE INDEX usage_period_closed ON usage_period USING btree (from_ms, id) WHERE (closed_ms IS NOT NULL);
CREATE INDEX usage_period_due ON usage_period USING btree (to_ms, id) WHERE ((closed_ms IS NULL) AND (choice IS NOT NULL));
CREATE INDEX usage_period_invoiced ON usage_period USING btree (from_ms, id) WHERE ((closed_ms IS NOT NULL) AND (uninvoiced = 0));
CREATE INDEX usage_period_late ON usage_period USING btree (to_ms, id) WHERE ((closed_ms IS NOT NULL) AND (late_sequence IS NOT NULL));
CREATE INDEX usage_period_open ON usage_period USING btree (subject_id, to_ms) WHERE ((closed_ms IS NULL) AND (choice IS NOT NULL));
CREATE INDEX usage_period_start ON usage_period USING btree (from_ms, id);
CREATE INDEX usage_period_subject ON usage_period USING btree (subject_id, to_ms);
CREATE INDEX usage_period_uninvoiced ON usage_period USING btree (from_ms, id) WHERE (uninvoiced <> 0);
CREATE TRIGGER usage_period_stamp_wallet AFTER INSERT OR DELETE OR UPDATE OF to_ms, terms, inputs, closed_ms ON usage_period FOR EACH ROW EXECUTE FUNCTION usage_stamp_period_wallet();

create table usage_plan (
  id text not null,
  name text not null,
  source text not null,
  archived_at timestamp with time zone,
  created_at timestamp with time zone not null default now(),
  updated_at timestamp with time zone not null default now(),
  deleted_at timestamp with time zone,
  UNIQUE (name),
  PRIMARY KEY (id)
);

create table usage_plan_version (
  id text not null,
  plan_id text not null,
  version integer not null,
  terms jsonb not null,
  existing text not null,
  effective_at timestamp with time zone not null,
  created_at timestamp with time zone not null default now(),
  updated_at timestamp with time zone not null default now(),
  deleted_at timestamp with time zone,
  PRIMARY KEY (id),
  FOREIGN KEY (plan_id) REFERENCES usage_plan(id),
  UNIQUE (plan_id, version)
);
CREATE TRIGGER usage_plan_version_immutable BEFORE DELETE OR UPDATE ON usage_plan_version FOR EACH ROW EXECUTE FUNCTION usage_refuse_version_change();

create table usage_problem (
  id bigint not null generated always as identity,
  fingerprint text not null,
  kind text not null,
  meter text not null,
  subject text,
  reason text not null,
  event json not null,
  found_ms bigint not null default usage_now(),
  UNIQUE (fingerprint),
  PRIMARY KEY (id)
);
CREATE INDEX usage_problem_kind ON usage_problem USING btree (kind, id);

create table usage_process (
  id uuid not null,
  flush_interval_ms integer not null,
  seen_ms bigint not null,
  flush_asked_ms bigint,
  PRIMARY KEY (id)
);

create table usage_producer_key (
  id text not null,
  title text not null,
  token_hash text not null,
  redacted text not null,
  can text[] not null,
  meters text[],
  revoked_at timestamp with time zone,
  created_at timestamp with time zone not null default now(),
  updated_at timestamp with time zone not null default now(),
  deleted_at timestamp with time zone,
  PRIMARY KEY (id),
  UNIQUE (token_hash)
);

create table usage_property_hour (
  subject_id integer not null,
  meter_id integer not null,
  hour integer not null,
  names text[] collate "C" not null,
  event_count bigint not null,
  last_sequence bigint not null,
  combinations text[] collate "C",
  totals numeric[],
  event_counts bigint[],
  largest bigint[],
  PRIMARY KEY (subject_id, meter_id, hour, names)
);

create table usage_purchase (
  order_id text collate "C" not null,
  credits json,
  retry_ms bigint,
  PRIMARY KEY (order_id)
);
CREATE INDEX usage_purchase_retry ON usage_purchase USING btree (retry_ms) WHERE (retry_ms IS NOT NULL);

create table usage_purchase_cursor (
  feed text not null,
  "position" json not null,
  PRIMARY KEY (feed)
);

create table usage_reservation (
  id text collate "C" not null,
  subject_id integer not null,
  meter_id integer not null,
  quantity bigint not null,
  expires_ms bigint not null,
  key text collate "C",
  settled_ms bigint,
  period_id text collate "C",
  part integer not null default 0,
  properties text not null default ''::text,
  UNIQUE (key),
  PRIMARY KEY (id, part)
);
CREATE INDEX usage_reservation_end ON usage_reservation USING btree (expires_ms) WHERE (subject_id > 0);
CREATE INDEX usage_reservation_held ON usage_reservation USING btree (subject_id, meter_id, expires_ms) WHERE (settled_ms IS NULL);

create table usage_result (
  id text collate "C" not null,
  period_id text collate "C" not null,
  revision integer not null,
  watermark bigint not null,
  arrivals numeric not null,
  document json not null,
  version smallint not null default 1,
  UNIQUE (period_id, revision),
  PRIMARY KEY (id)
);
CREATE INDEX usage_result_closed ON usage_result USING btree (((document ->> 'closedAt'::text)) COLLATE "C");
CREATE TRIGGER usage_result_append_only BEFORE DELETE OR UPDATE ON usage_result FOR EACH ROW EXECUTE FUNCTION usage_refuse_change();
CREATE TRIGGER usage_result_no_truncate BEFORE TRUNCATE ON usage_result FOR EACH STATEMENT EXECUTE FUNCTION usage_refuse_change();
CREATE TRIGGER usage_result_of_its_version BEFORE INSERT ON usage_result FOR EACH ROW WHEN ((new.version = 1)) EXECUTE FUNCTION usage_refuse_old_rules();

create table usage_result_state (
  "position" bigint not null generated always as identity,
  result_id text collate "C" not null,
  invoiced_ms bigint,
  invoice_id text,
  hours bytea,
  PRIMARY KEY ("position"),
  UNIQUE (result_id)
);
CREATE INDEX usage_result_invoice ON usage_result_state USING btree (invoice_id) WHERE (invoice_id IS NOT NULL);
CREATE INDEX usage_result_uninvoiced ON usage_result_state USING btree ("position") WHERE (invoiced_ms IS NULL);

create sequence usage_sequence;

create table usage_sink_commit (
  inserts int8range not null
);
alter table usage_sink_commit replica identity full;
CREATE TRIGGER usage_sink_commit_no_truncate BEFORE TRUNCATE ON usage_sink_commit FOR EACH STATEMENT EXECUTE FUNCTION usage_refuse_change();

create table usage_sink_deletion (
  sink text not null,
  sequence bigint not null,
  subject text not null,
  before_ms bigint,
  asked_ms bigint not null,
  due_ms bigint not null,
  pending boolean not null,
  PRIMARY KEY (sequence)
);
CREATE INDEX usage_sink_deletion_pending ON usage_sink_deletion USING btree (subject) WHERE pending;

create unlogged table usage_sink_epoch (
  epoch text not null
);

create sequence usage_sink_insert;

create table usage_sink_meter (
  sink text collate "C" not null,
  subject_id integer not null,
  meter_id integer not null,
  PRIMARY KEY (sink, subject_id, meter_id)
);

create table usage_subject (
  id integer not null generated always as identity,
  hash bytea not null,
  name text collate "C",
  erased_ms bigint,
  cleared_ms bigint,
  cleared_before_ms bigint,
  UNIQUE (hash),
  PRIMARY KEY (id)
);

create table usage_subscription (
  subject_id integer not null,
  subject text not null,
  choice json not null,
  terms json not null,
  next_ms bigint not null,
  quota_from_ms bigint not null,
  carried json not null default '{}'::json,
  PRIMARY KEY (subject_id)
);
CREATE INDEX usage_subscription_due ON usage_subscription USING btree (next_ms, subject_id);

create table usage_survey (
  month_ms bigint not null,
  busy_until_ms bigint not null,
  ended_ms bigint not null default 0,
  took_ms bigint not null default 0,
  document json,
  PRIMARY KEY (month_ms)
);

create table usage_threshold_check (
  id bigint not null generated always as identity,
  subject_ids integer[] not null,
  meters text[] not null,
  PRIMARY KEY (id)
);

create table usage_wallet (
  subject_id integer not null,
  stamp xid8 not null default pg_current_xact_id(),
  unreviewed boolean not null default true,
  announced text[] not null default '{}'::text[],
  PRIMARY KEY (subject_id)
) with (fillfactor=70);
CREATE INDEX usage_wallet_unreviewed ON usage_wallet USING btree (subject_id) WHERE unreviewed;

create table usage_watched_meter (
  name text collate "C" not null,
  PRIMARY KEY (name)
);
