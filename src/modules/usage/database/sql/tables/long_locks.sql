-- The subjects that somebody is about to lock for a long time. A row means nothing without its advisory lock.
create table usage_long_lock (subject_id integer primary key);

-- down
drop table usage_long_lock;
