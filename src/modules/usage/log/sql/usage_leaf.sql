-- The bytes of an event that its minute's hash covers. They begin with its instant and key, so leaves sort as events do.
create function usage_leaf(occurred_ms bigint, key bytea, quantity bigint, source text, properties text)
returns bytea language sql stable
  as $$ select int8send(occurred_ms) || key || int8send(quantity) || textsend(source || E'\x1f' || properties) $$;
