-- Takes erased events out of their meters' daily totals, which usage_roll_up raised.
create function usage_lower_days() returns trigger language plpgsql set jit = off as $$
begin
  insert into usage_day as d (day, meter_id, writer, event_count, total)
  select occurred_ms / 86400000, meter_id, pg_backend_pid(), -count(*), -sum(quantity) from erased group by 1, 2
  on conflict (day, meter_id, writer) do update set
    event_count = d.event_count + excluded.event_count, total = d.total + excluded.total;
  return null;
end $$;

create trigger usage_log_lower_days after delete on usage_log
  referencing old table as erased execute function usage_lower_days();
