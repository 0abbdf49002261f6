-- The lines whose filters name the same properties. `numbers` leads from usage_values of an event to its line's number.
create type usage_line_index as (names text[], numbers jsonb);
