-- The database's clock, in milliseconds since 1970, as every instant is stored.
create function usage_now() returns bigint language sql
  as $$ select floor(extract(epoch from clock_timestamp()) * 1000)::bigint $$;
