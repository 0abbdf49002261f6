-- The named properties of an event as a JSON array, with null for one that it lacks.
create function usage_group_values(properties text, names text[]) returns jsonb language sql stable as $$
  select case when cardinality(names) = 0 then '[]'
    else (select jsonb_agg(nullif(properties, '')::jsonb -> name order by n) from unnest(names) with ordinality as t(name, n)) end
$$;
