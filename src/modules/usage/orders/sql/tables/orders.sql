-- A result names its order in usage_result_state.invoice_id, from the transaction that writes it.
create table usage_order (
  id text collate "C" primary key,
  subject_id integer not null,
  subject text not null,
  currency text not null,
  status text not null default 'waiting',
  amount bigint not null,
  result_count integer not null,
  last_result_ms bigint not null,
  -- Whether `collect` was on when it was placed. Turning that on must not charge for older orders.
  collects boolean not null default false,
  placed_ms bigint,
  paid_ms bigint,
  -- The latest charge's number, and what was sent for it while its outcome is open.
  attempt integer not null default 0,
  charge json,
  declines integer not null default 0,
  -- No new charge begins before this, and none at all when it is null.
  charge_ms bigint default 0,
  problem json,
  failures integer not null default 0,
  due_ms bigint,
  -- Rises with each worker that takes it, so that one that has stalled can change nothing.
  lease integer not null default 0,
  leased_until_ms bigint not null default 0
);
create unique index usage_order_waiting on usage_order (subject_id, currency) where status = 'waiting';
create index usage_order_due on usage_order (due_ms) where due_ms is not null;
create index usage_result_invoice on usage_result_state (invoice_id) where invoice_id is not null;

-- A Medusa order in which credits were bought.
create table usage_purchase (
  order_id text collate "C" primary key,
  -- Kept from when it was first seen paid, since a variant's metadata may change before a refund.
  credits json,
  retry_ms bigint
);
create index usage_purchase_retry on usage_purchase (retry_ms) where retry_ms is not null;

-- How far Medusa's orders and their transactions have been searched for purchases.
create table usage_purchase_cursor (
  feed text primary key,
  position json not null
);

-- down
truncate usage_log, usage_result;
drop index usage_result_invoice;
drop table usage_order, usage_purchase, usage_purchase_cursor;
