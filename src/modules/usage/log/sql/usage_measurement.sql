-- The answer to one selection. `fresh` holds newly hashed hours, on their way to the cache.
create type usage_measurement as (
  event_count bigint, total numeric, first_ms bigint, last_ms bigint, last_sequence bigint, arrivals numeric,
  root bytea, hours bytea, fresh usage_hour[], behind boolean
);
