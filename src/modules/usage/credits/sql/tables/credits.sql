-- Credits that were granted. Those that a plan includes follow from usage_period. Like results, they outlast an erasure.
create table usage_credit (
  id text collate "C" primary key,
  subject_id integer not null,
  position bigint generated always as identity,
  amount bigint not null check (amount > 0),
  currency text not null,
  paid boolean not null,
  granted_ms bigint not null,
  effective_ms bigint not null,
  expires_ms bigint check (expires_ms > effective_ms)
);
create index usage_credit_subject on usage_credit (subject_id);

-- A void takes back amount, or else what is left at at_ms. taken is what that came to when it was entered.
create table usage_credit_void (
  credit_id text collate "C" not null,
  key text collate "C" not null,
  at_ms bigint not null,
  amount bigint not null check (amount > 0),
  taken bigint not null,
  primary key (credit_id, key)
);

-- A cache: the credit lines of usage_result, with the sign turned.
create table usage_credit_draw (
  subject_id integer not null,
  result_id text collate "C" not null,
  credit_id text collate "C" not null,
  period_from_ms bigint not null,
  amount bigint not null,
  primary key (subject_id, result_id, credit_id)
);

-- One row for each subject that has had a credit, a prepaid plan or a spend limit.
create table usage_wallet (
  subject_id integer primary key,
  -- The last transaction that changed the subject's usage, periods or credits. A process keeps its own copy of a
  -- balance for as long as this stays the same.
  stamp xid8 not null default pg_current_xact_id(),
  -- It has changed since anybody looked whether a notice is due.
  unreviewed boolean not null default true,
  -- The notices that have been raised for the newest credit and the running spend limit.
  announced text[] not null default '{}'
) with (fillfactor = 70);
create index usage_wallet_unreviewed on usage_wallet (subject_id) where unreviewed;

-- down
truncate usage_credit, usage_credit_void;
drop table usage_wallet, usage_credit_draw, usage_credit_void, usage_credit;
