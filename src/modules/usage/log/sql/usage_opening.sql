-- A subject's last selected event before the window that no correction has voided. It steps back one instant at a
-- time, since a correction shares its event's instant, so a long history costs nothing.
create function usage_opening(of_subject integer, of_meter integer, s usage_selection) returns setof usage_log
language plpgsql stable rows 1 set enable_sort = off as $$
begin
  loop
    s.to_ms := s.from_ms;
    select occurred_ms into s.from_ms from usage_rows(of_subject, of_meter, 0, s.to_ms, s.before, s.wanted, s.unwanted)
    order by occurred_ms desc limit 1;
    exit when not found;
    return query
      select * from usage_rows(of_subject, of_meter, s.from_ms, s.to_ms, s.before, s.wanted, s.unwanted) l
      where l.key not in (select key from usage_voided(array[of_subject], of_meter, s))
      order by l.occurred_ms desc, l.key desc limit 1;
    exit when found;
  end loop;
end $$;
