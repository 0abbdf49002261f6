-- What the next periods take over: a trial, a cycle that was cut short, or a year that is paid.
alter table usage_subscription add column carried json not null default '{}';
-- down
alter table usage_subscription drop column carried;
