-- What setLimits has set for a subject. It comes before the limits of the subject's terms.
create table usage_limit (
  subject_id integer primary key,
  quotas json not null,
  spend_limit bigint,
  customer_spend_limit bigint
);
alter table usage_grant add column revoked_ms bigint;

-- down
alter table usage_grant drop column revoked_ms;
drop table usage_limit;
