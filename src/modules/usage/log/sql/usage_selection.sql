-- Which events a read covers. `before` is a sequence number, and `wanted` and `unwanted` filter by properties.
create type usage_selection as (
  subject text, meter text, from_ms bigint, to_ms bigint, before bigint, wanted jsonb, unwanted jsonb[],
  aggregation text, property text, with_hours boolean
);
