create table usage_plan (
  id text primary key,
  name text not null unique,
  source text not null,
  archived_at timestamptz,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  deleted_at timestamptz
);

create table usage_plan_version (
  id text primary key,
  plan_id text not null references usage_plan,
  version integer not null,
  terms jsonb not null,
  existing text not null,
  effective_at timestamptz not null,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  deleted_at timestamptz,
  unique (plan_id, version)
);

-- down
drop table usage_plan_version, usage_plan;
