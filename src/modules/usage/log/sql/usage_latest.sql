-- The quantity of the last selected event that no correction has voided.
create function usage_latest(s usage_selection) returns bigint language plpgsql stable set enable_sort = off as $$
declare
  meter integer := usage_meter_id(s.meter);
  subject_ids integer[] := usage_subjects_in(s);
begin
  return (
    select last.quantity from unnest(subject_ids) as id, lateral (
      select * from usage_rows(id, meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l
      where (l.occurred_ms, l.key) not in (select occurred_ms, key from usage_voided(subject_ids, meter, s))
      order by l.occurred_ms desc, l.key desc limit 1) last
    order by last.occurred_ms desc, last.key desc limit 1);
end $$;
