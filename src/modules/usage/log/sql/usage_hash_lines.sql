-- Hashes each line's hours in one pass over the events. It takes every `step`th of the stretches between the edges.
-- The cost is what makes the planner give such shares to parallel workers, which read the caller's snapshot.
create function usage_hash_lines(
  of_subject integer, of_meter integer, before bigint, lines usage_lines, edges bigint[], share integer, step integer
) returns setof usage_line_hour language plpgsql stable parallel safe cost 1e8 rows 100
set enable_hashagg = off as $$
begin
  for i in share..cardinality(edges) - 1 by step loop
    return query
      select line, hour, sum(event_count)::bigint, sum(total), min(first_ms), max(last_ms), max(last_sequence),
        sum(arrivals), sha256(string_agg(hash, ''))
      from (
        select line, hour, count(*) as event_count, sum(quantity) as total, min(occurred_ms) as first_ms,
          max(occurred_ms) as last_ms, max(sequence) as last_sequence, sum(sequence + recorded_ms) as arrivals,
          sha256(string_agg(leaf, '\x0a')) as hash
        from (
          select line, (occurred_ms / 3600000)::integer as hour, occurred_ms / 60000 as minute, occurred_ms, quantity,
            sequence, recorded_ms, usage_leaf(occurred_ms, key, quantity, source, properties) as leaf
          from usage_rows(of_subject, of_meter, edges[i], edges[i + 1], before, null, null) l,
            usage_line_of(l.properties, l.occurred_ms, lines)
          order by line, hour, minute, leaf
        ) leaves group by line, hour, minute order by line, hour, minute
      ) minutes group by line, hour;
  end loop;
end $$;
