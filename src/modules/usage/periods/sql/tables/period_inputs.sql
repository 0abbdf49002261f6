alter table usage_period
  -- Its share, and the other inputs that do not come from the log. Null means the rules of version 1.
  add column inputs json,
  -- Usage from here until its start counts toward its prices, so a late event there changes its bill.
  add column prior_from_ms bigint,
  add column trial boolean not null default false;
create index usage_period_open on usage_period (subject_id, to_ms) where closed_ms is null and choice is not null;
-- down
truncate usage_log, usage_result;
drop index usage_period_open;
alter table usage_period drop column inputs, drop column prior_from_ms, drop column trial;
