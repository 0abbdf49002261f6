-- The selection's subject, or else every subject with events in its hours.
create function usage_subjects_in(s usage_selection) returns integer[] language plpgsql stable as $$
declare
  meter integer := usage_meter_id(s.meter);
begin
  if s.subject is not null then return array[usage_subject_id(s.subject)]; end if;
  if s.from_rows then return array(select id from usage_subject); end if;
  return array(select distinct subject_id from usage_meter_hours(meter)
    where hour between (s.from_ms / 3600000)::integer and ((s.to_ms - 1) / 3600000)::integer);
end $$;
