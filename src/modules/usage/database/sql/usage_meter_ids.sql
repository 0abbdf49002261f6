-- The id of each meter, created if it is new. Call it only after the subjects are locked, or two appends could
-- wait for each other.
create function usage_meter_ids(names text[]) returns integer[] language plpgsql as $$
declare
  ids integer[] := array(select (select id from usage_meter m where m.name = n.name collate "C") from unnest(names) as n(name));
begin
  if array_position(ids, null) is null then return ids; end if;
  insert into usage_meter (name)
  select distinct name collate "C" from unnest(names, ids) as n(name, id) where id is null order by 1
  on conflict do nothing;
  return array(select usage_meter_id(name) from unnest(names) as name);
end $$;
