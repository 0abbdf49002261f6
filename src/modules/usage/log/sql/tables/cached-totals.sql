-- A cache: a busy hour's totals for each combination of the values of some properties. It is valid while its
-- event_count and last_sequence are those in usage_hour. The arrays are null where there were too many combinations.
create table usage_property_hour (
  subject_id integer not null,
  meter_id integer not null,
  hour integer not null,
  names text[] collate "C" not null,
  event_count bigint not null,
  last_sequence bigint not null,
  -- Each is a JSON object of those properties alone.
  combinations text[] collate "C",
  totals numeric[],
  event_counts bigint[],
  largest bigint[],
  primary key (subject_id, meter_id, hour, names)
);

-- A cache: the total of each line of a bill, in a window that has been asked for. It covers the events up to
-- last_sequence, of which the hours that the window touches held event_count.
create table usage_line_total (
  subject_id integer not null,
  meter_id integer not null,
  from_ms bigint not null,
  to_ms bigint not null,
  event_count bigint not null,
  last_sequence bigint not null,
  stored_day integer not null,
  lines_hash text collate "C" not null,
  totals numeric[] not null,
  event_counts bigint[] not null,
  -- A usage_lines, so that the row can be checked against the log.
  lines jsonb not null,
  primary key (subject_id, meter_id, from_ms, to_ms, lines_hash)
) with (fillfactor = 70);
create index usage_line_total_age on usage_line_total (stored_day) where subject_id > 0;
-- down
drop table usage_line_total, usage_property_hour;
