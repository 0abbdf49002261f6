-- During a deploy a process of release 0.1.0 may still be billing. It would charge a prorated base in full, and one
-- that was paid in advance again. Refused here, it logs the period as failed and leaves it to a newer process.
create function usage_refuse_old_rules() returns trigger language plpgsql as $$
begin
  if (select inputs is not null from usage_period where id = new.period_id) then
    raise exception 'Period % was opened by a newer medusa-usage, and only that can bill it.', new.period_id
      using errcode = 'check_violation';
  end if;
  return new;
end $$;

create trigger usage_result_of_its_version before insert on usage_result
  for each row when (new.version = 1) execute function usage_refuse_old_rules();
