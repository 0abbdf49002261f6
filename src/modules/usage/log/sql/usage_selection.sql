-- Which events a read covers. `before` is a sequence number, and `wanted` and `unwanted` filter by properties.
-- With `from_rows`, no cache is read.
create type usage_selection as (
  subject text, meter text, from_ms bigint, to_ms bigint, before bigint, wanted jsonb, unwanted jsonb[],
  aggregation text, property text, with_hours boolean, from_rows boolean
);
