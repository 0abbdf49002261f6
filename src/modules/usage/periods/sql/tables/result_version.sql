-- The version in the document, where a trigger can read it cheaply. Release 0.1.0 names none.
alter table usage_result add column version smallint not null default 1;
-- down
truncate usage_log, usage_result;
alter table usage_result drop column version;
