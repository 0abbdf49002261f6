-- What a meter that is not a sum leaves out: corrections, and the events that they name.
-- `properties` are those of the correction.
create function usage_voided(subject_ids integer[], of_meter integer, s usage_selection)
returns table (occurred_ms bigint, key bytea, properties text) language sql stable as $$
  select l.occurred_ms, v.key, l.properties
  from unnest(subject_ids) as subject_id,
    usage_rows(subject_id, of_meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l,
    jsonb_extract_path(l.properties::jsonb, 'correction_of') as named,
    unnest(array[l.key, decode(substring(named #>> '{}' from '^uev_([0-9a-f]{64})$'), 'hex')]) as v(key)
  where strpos(l.properties, '"correction_of":') > 0 and named is not null and v.key is not null
$$;
