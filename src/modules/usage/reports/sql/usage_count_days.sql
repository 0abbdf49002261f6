-- Keeps each meter's daily totals in step with the log, through appends and erasures.
create function usage_count_days() returns trigger language plpgsql set jit = off as $$
declare
  sign integer := case tg_op when 'DELETE' then -1 else 1 end;
begin
  insert into usage_day as d (day, meter_id, writer, event_count, total)
  select occurred_ms / 86400000, meter_id, pg_backend_pid(), sign * count(*), sign * sum(quantity)
  from changed group by 1, 2
  on conflict (day, meter_id, writer) do update set
    event_count = d.event_count + excluded.event_count, total = d.total + excluded.total;
  return null;
end $$;

create trigger usage_log_raise_days after insert on usage_log
  referencing new table as changed execute function usage_count_days();

create trigger usage_log_lower_days after delete on usage_log
  referencing old table as changed execute function usage_count_days();
