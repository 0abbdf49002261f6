-- The cost is what makes the planner give the shares to parallel workers, which read the caller's snapshot.
create function usage_hash_share(of_subject integer, of_meter integer, hours integer[], s usage_selection, share integer)
returns setof usage_hour language plpgsql stable parallel safe cost 1e8 rows 100 as $$
begin
  return query select h.* from generate_series(share, cardinality(hours), 8) as i,
    usage_hash_hour(of_subject, of_meter, hours[i], s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) h;
end $$;
