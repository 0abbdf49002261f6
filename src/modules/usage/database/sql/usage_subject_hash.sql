-- Subjects are found by this hash, so that an erased subject is recognised after its name is gone.
create function usage_subject_hash(name text) returns bytea language sql stable
  as $$ select sha256(convert_to(name, 'UTF8')) $$;
