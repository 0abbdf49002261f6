-- Keeps tables append-only. The one exception is the erasure of a subject's events.
create function usage_refuse_change() returns trigger language plpgsql as $$
declare
  is_empty boolean;
begin
  if tg_op = 'DELETE' and tg_table_name = 'usage_log' then
    if current_setting('medusa_usage.erasing', true) = old.subject_id::text then return old; end if;
  elsif tg_op = 'TRUNCATE' then
    execute format('select not exists (select from %s)', tg_relid::regclass) into is_empty;
    if is_empty or current_setting('medusa_usage.allow_truncate', true) = 'on' then return null; end if;
    raise exception '% is append-only: TRUNCATE is refused', tg_table_name
      using hint = 'In a test database, set medusa_usage.allow_truncate = on.';
  end if;
  raise exception '% is append-only: % is refused', tg_table_name, tg_op
    using hint = 'Answer a wrong event with correct(), and remove a subject with eraseSubject().';
end $$;

create trigger usage_log_append_only before update or delete on usage_log
  for each row execute function usage_refuse_change();

create trigger usage_log_no_truncate before truncate on usage_log execute function usage_refuse_change();

create trigger usage_result_append_only before update or delete on usage_result
  for each row execute function usage_refuse_change();

create trigger usage_result_no_truncate before truncate on usage_result execute function usage_refuse_change();

create trigger usage_sink_commit_no_truncate before truncate on usage_sink_commit
  execute function usage_refuse_change();

create trigger usage_credit_no_truncate before truncate on usage_credit execute function usage_refuse_change();

create trigger usage_credit_void_no_truncate before truncate on usage_credit_void
  execute function usage_refuse_change();
