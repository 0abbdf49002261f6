-- A period that opens, ends or closes changes its subject's balance. One whose terms speak of money gets it a wallet.
create function usage_stamp_period_wallet() returns trigger language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  update usage_wallet set stamp = default, unreviewed = true where subject_id = coalesce(new.subject_id, old.subject_id);
  if not found and (strpos(new.inputs::text, '"included":') > 0 or strpos(new.terms::text, '"prepaid":') > 0
    or strpos(new.terms::text, '"spendLimit":') > 0) then
    insert into usage_wallet (subject_id) values (new.subject_id);
  end if;
  return null;
end $$;

create trigger usage_period_stamp_wallet after insert or delete or update of to_ms, terms, inputs, closed_ms on usage_period
  for each row execute function usage_stamp_period_wallet();
