-- What erasure keeps of an event's key, so that a resent event is recognised and dropped.
-- A new key matches one of a million fingerprints by a chance of 1 in 10^13.
create function usage_fingerprint(key bytea) returns bigint language sql immutable
  as $$ select ('x' || encode(substring(sha256(key), 1, 8), 'hex'))::bit(64)::bigint $$;
