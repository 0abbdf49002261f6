-- Fails if one of the meters (with null, any meter) has left Postgres, where only an outdated copy of it remains.
create function usage_refuse_moved_read(meters text[]) returns boolean language plpgsql stable as $$
declare
  moved_to text := (select min(sink) from usage_home where sink <> 'postgres' and (meters is null or meter = any (meters)));
begin
  if moved_to is null then return true; end if;
  raise exception 'A meter has moved to the sink "%", which this process''s providers lack.', moved_to
    using errcode = 'serialization_failure';
end $$;
