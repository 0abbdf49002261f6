-- The number of the first line that takes an event, or null. It costs one look-up in each index, however many lines
-- there are. Most plans need one index, and skipping the loop over them makes that twice as quick.
create function usage_line_of(properties text, instant bigint, lines usage_lines) returns table (line integer)
language sql stable as $$
  select case when lines.otherwise is not null
    then coalesce(((select (lines).indexes[1].numbers) ->> usage_values(parsed, lines.names))::integer,
      nullif(lines.otherwise, 0))
    else (
      select min(number)
      from (select (i.numbers ->> usage_values(parsed, i.names))::integer as number from unnest(lines.indexes) i offset 0) found
      where (instant < lines.starts[number] or instant >= lines.ends[number]) is not true) end
  from (select nullif(properties, '')::json as parsed offset 0) once
$$;
