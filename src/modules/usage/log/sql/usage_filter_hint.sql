-- Text that the properties of every match hold. Looking for it spares parsing most of the others.
create function usage_filter_hint(wanted jsonb) returns text language plpgsql immutable strict as $$
begin
  return (select to_json(key)::text || ':' || case when jsonb_typeof(value) = 'string' then value::text else '' end
          from jsonb_each(wanted) order by jsonb_typeof(value) = 'string' desc limit 1);
end $$;
