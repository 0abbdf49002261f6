-- Null for a subject that has never been seen.
create function usage_subject_id(name text) returns integer language plpgsql stable set enable_seqscan = off as $$
begin
  return (select s.id from usage_subject s where s.hash = usage_subject_hash(usage_subject_id.name));
end $$;
