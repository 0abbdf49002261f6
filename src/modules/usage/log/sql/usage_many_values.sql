-- usage_values, for any number of properties.
create function usage_many_values(properties json, names text[]) returns text language plpgsql stable parallel safe as $$
declare
  joined text := concat(properties -> names[1]);
begin
  for i in 2..cardinality(names) loop
    joined := concat(joined, E'\n', properties -> names[i]);
  end loop;
  return joined;
end $$;
