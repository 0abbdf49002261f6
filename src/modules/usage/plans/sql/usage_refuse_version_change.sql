-- Periods that open late are priced by the version of their time, so a version never changes.
create function usage_refuse_version_change() returns trigger language plpgsql as $$
begin
  raise exception 'a version of a plan never changes' using hint = 'Make a new one with savePlan().';
end $$;

create trigger usage_plan_version_immutable before update or delete on usage_plan_version
  for each row execute function usage_refuse_version_change();
