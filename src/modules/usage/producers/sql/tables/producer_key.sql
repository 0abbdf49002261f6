-- A token is 32 random bytes, so its plain SHA-256 is as safe to store as a slow hash would be.
create table usage_producer_key (
  id text primary key,
  title text not null,
  token_hash text not null unique,
  redacted text not null,
  can text[] not null,
  meters text[],
  revoked_at timestamptz,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  deleted_at timestamptz
);

-- down
drop table usage_producer_key;
