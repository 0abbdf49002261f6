-- Hashes many hours in eight shares, each of which a parallel worker may take.
create function usage_hash_in_parallel(of_subject integer, of_meter integer, hours integer[], s usage_selection)
returns setof usage_hour language plpgsql stable as $$
begin
  return query
    select * from usage_hash_share(of_subject, of_meter, hours, s, 1)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 2)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 3)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 4)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 5)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 6)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 7)
    union all select * from usage_hash_share(of_subject, of_meter, hours, s, 8);
end $$;
