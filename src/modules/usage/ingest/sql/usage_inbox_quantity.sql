-- Null for what is not a safe, non-negative whole number.
create function usage_inbox_quantity(quantity text) returns bigint language sql immutable as $$
  select case when quantity ~ '^[0-9]{1,16}([.]0{1,100}){0,1}$' then
    case when quantity::numeric <= 9007199254740991 then quantity::numeric::bigint end end
$$;
