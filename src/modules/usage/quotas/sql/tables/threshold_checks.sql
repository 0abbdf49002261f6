-- The meters whose usage can reach a threshold.
create table usage_watched_meter (name text collate "C" primary key);

-- Pairs of a subject and a meter whose thresholds are still to be checked. One row an append keeps appends cheap.
create table usage_threshold_check (
  id bigint generated always as identity primary key,
  subject_ids integer[] not null,
  meters text[] not null
);

-- down
drop table usage_threshold_check, usage_watched_meter;
