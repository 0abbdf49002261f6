-- Keeps credits and their voids append-only.
create function usage_refuse_credit_change() returns trigger language plpgsql as $$
begin
  raise exception '% is append-only: % is refused', tg_table_name, tg_op
    using hint = 'Take a credit back with voidCredit().';
end $$;

create trigger usage_credit_append_only before update or delete on usage_credit
  for each row execute function usage_refuse_credit_change();

create trigger usage_credit_void_append_only before update or delete on usage_credit_void
  for each row execute function usage_refuse_credit_change();
