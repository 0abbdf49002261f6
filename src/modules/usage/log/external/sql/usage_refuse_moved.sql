-- Stops a process that does not know of a move, which then keeps its events and tries again.
-- usage_install_routing creates its trigger.
create function usage_refuse_moved() returns trigger language plpgsql as $$
declare
  moved usage_home;
begin
  perform pg_advisory_xact_lock_shared(usage_homes_lock());
  if current_setting('medusa_usage.routed', true) = 'on' then return null; end if;
  for moved in select * from usage_home where sink <> 'postgres' or target is not null loop
    if exists (select from appended where meter_id = (select usage_meter_id(moved.meter))) then
      raise exception 'the meter "%" is moving or has moved to the sink "%"',
        moved.meter, coalesce(moved.target, moved.sink) using errcode = 'serialization_failure';
    end if;
  end loop;
  return null;
end $$;
