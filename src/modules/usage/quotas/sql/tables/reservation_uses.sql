-- A hold has a row for each of its events, and only the first has its key.
alter table usage_reservation
  add column part integer not null default 0,
  add column properties text not null default '',
  drop constraint usage_reservation_pkey,
  add primary key (id, part);
-- down
delete from usage_reservation where part > 0;
alter table usage_reservation drop column part, drop column properties, add primary key (id);
