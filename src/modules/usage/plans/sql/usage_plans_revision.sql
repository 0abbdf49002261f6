-- Changes whenever a plan does, so that a process can tell whether its copy of the plans is current.
create function usage_plans_revision() returns text language plpgsql stable as $$
begin
  return (select concat(count(*), ' ', extract(epoch from max(updated_at))) from usage_plan);
end $$;
