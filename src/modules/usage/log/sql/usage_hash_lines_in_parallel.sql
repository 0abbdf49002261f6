-- Hashes many stretches in eight shares, each of which a parallel worker may take.
create function usage_hash_lines_in_parallel(
  of_subject integer, of_meter integer, before bigint, lines usage_lines, edges bigint[]
) returns setof usage_line_hour language plpgsql stable as $$
begin
  return query
    select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 1, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 2, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 3, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 4, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 5, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 6, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 7, 8)
    union all select * from usage_hash_lines(of_subject, of_meter, before, lines, edges, 8, 8);
end $$;
