-- The JSON text of each named property, one a line, and empty where it is missing. Stored JSON is canonical, so equal
-- values have equal text. The usual cases are spelled out, since a loop for each event would cost several times as much.
create function usage_values(properties json, names text[]) returns text language sql stable as $$
  select case cardinality(names)
    when 0 then ''
    when 1 then concat(properties -> names[1])
    when 2 then concat(properties -> names[1], E'\n', properties -> names[2])
    when 3 then concat(properties -> names[1], E'\n', properties -> names[2], E'\n', properties -> names[3])
    else usage_many_values(properties, names) end
$$;
