-- Measures one selection, of one subject or of all. docs/reference/digests.md gives the bytes that are hashed.
create function usage_measure_selection(s usage_selection, from_rows boolean) returns usage_measurement
language plpgsql stable as $$
declare
  meter integer;
  subject integer;
  m usage_measurement;
begin
  s.from_rows := from_rows;
  select (select id from usage_meter where name = s.meter collate "C"),
    (select id from usage_subject where hash = usage_subject_hash(s.subject)) into meter, subject;
  if s.subject is not null then
    m := usage_measure_subject(subject, meter, s, from_rows);
  else
    with subjects as (
      select j.name, one.*
      from unnest(usage_subjects_in(s)) as found(id)
      join usage_subject j using (id), usage_measure_subject(j.id, meter, s, from_rows) one
      where one.event_count > 0
    )
    select sum(event_count), sum(total), min(first_ms), max(last_ms), max(last_sequence), sum(arrivals),
      sha256(coalesce(string_agg(convert_to(name, 'UTF8') || '\x1f'::bytea || root, '' order by name), '')),
      null, array(select f from subjects, unnest(fresh) f limit 10000)
    into m from subjects;
  end if;
  if s.aggregation = 'latest' then
    m.total := usage_latest(s);
  elsif s.aggregation <> 'sum' then
    select total into m.total from usage_cells(s, array[s.from_ms, s.to_ms], false, '{}');
  end if;
  return m;
end $$;
