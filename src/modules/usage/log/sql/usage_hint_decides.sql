-- Whether that text alone proves a match, in properties that have neither nested objects nor escapes.
create function usage_hint_decides(wanted jsonb) returns boolean language plpgsql immutable strict as $$
begin
  return (select count(*) = 1 and bool_and(jsonb_typeof(value) = 'string' and key !~ '^[],:}]') from jsonb_each(wanted));
end $$;
