create index usage_result_closed on usage_result (((document ->> 'closedAt') collate "C"));

-- down
drop index usage_result_closed;
