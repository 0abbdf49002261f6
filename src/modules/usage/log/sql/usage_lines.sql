-- How a bill divides one meter's events into lines, which are numbered from 1.
create type usage_lines as (
  hash text, aggregation text, property text,
  -- All the properties that the lines filter by.
  names text[],
  indexes usage_line_index[],
  -- For each line: null, unless it begins later or ends sooner than the window that is read.
  starts bigint[], ends bigint[],
  -- Set where the first index alone decides: the line that takes whatever that index does not know, or 0 for none.
  otherwise integer
);
