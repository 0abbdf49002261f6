-- The running processes, so that one can ask the others to flush. flush_asked_ms is cleared once they have.
create table usage_process (
  id uuid primary key,
  flush_interval_ms integer not null,
  seen_ms bigint not null,
  flush_asked_ms bigint
);

-- down
drop table usage_process;
