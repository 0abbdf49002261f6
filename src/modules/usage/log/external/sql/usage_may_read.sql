-- A process with no provider asks this in each read of the log. With Postgres alone, the planner folds it away.
create function usage_may_read(meters text[]) returns boolean language sql stable as $$ select true $$;

-- In a database that has had an external sink, this replaces it with a real check.
select usage_install_routing() where exists (select from usage_home);
