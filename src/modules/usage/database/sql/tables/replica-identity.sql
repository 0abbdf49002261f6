-- Under a publication for all tables, Postgres refuses to delete from a table that has no replica identity.
-- These three have no primary key to serve as one.
alter table usage_log replica identity using index usage_log_key;
alter table usage_inbox replica identity full;
alter table usage_sink_commit replica identity full;
-- down
alter table usage_log replica identity default;
alter table usage_inbox replica identity default;
alter table usage_sink_commit replica identity default;
