-- What one line of a bill holds of one hour.
create type usage_line_hour as (
  line integer, hour integer, event_count bigint, total numeric, first_ms bigint, last_ms bigint, last_sequence bigint,
  arrivals numeric, hash bytea
);
