-- The rollup of the selected events of one hour.
create function usage_hash_hour(
  of_subject integer, of_meter integer, of_hour integer, from_ms bigint, to_ms bigint, before bigint,
  wanted jsonb, unwanted jsonb[]
) returns setof usage_hour language sql stable as $$
  select of_subject, of_meter, sum(event_count)::bigint, min(first_ms), max(last_ms), max(last_sequence),
    max(largest), of_hour, sum(total), sha256(string_agg(hash, '' order by first_ms)), sum(arrivals)
  from (
    select count(*) as event_count, sum(quantity) as total, min(occurred_ms) as first_ms,
      max(occurred_ms) as last_ms, max(sequence) as last_sequence, max(quantity) as largest,
      sum(sequence + recorded_ms) as arrivals, sha256(string_agg(leaf, '\x0a' order by leaf)) as hash
    from (
      select occurred_ms, quantity, sequence, recorded_ms, usage_leaf(occurred_ms, key, quantity, source, properties) as leaf
      from usage_rows(of_subject, of_meter, greatest(from_ms, of_hour * 3600000::bigint),
        least(to_ms, (of_hour + 1) * 3600000::bigint), before, wanted, unwanted)
    ) leaves group by occurred_ms / 60000
  ) minutes having count(*) > 0
$$;
