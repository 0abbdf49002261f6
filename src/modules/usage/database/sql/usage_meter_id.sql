-- Null for a meter that has never been seen.
create function usage_meter_id(name text) returns integer language plpgsql stable as $$
begin
  return (select m.id from usage_meter m where m.name = usage_meter_id.name collate "C");
end $$;
