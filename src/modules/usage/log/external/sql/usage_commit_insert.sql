-- Joins the ranges as it goes, so the table holds about one row for each insert that failed.
create function usage_commit_insert(number bigint) returns void language sql as $$
  with joined as (
    delete from usage_sink_commit where ctid = any (array(
      select ctid from usage_sink_commit where inserts && int8range(number - 1000, number + 1000)
      for update skip locked))
    returning inserts
  )
  insert into usage_sink_commit
  select unnest(range_agg(inserts))
  from (select inserts from joined union all select int8range(number, number + 1)) every_range
$$;
