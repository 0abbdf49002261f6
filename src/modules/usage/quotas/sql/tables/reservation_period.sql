-- The period that was running when the hold was granted, and that is billed for what it settles.
alter table usage_reservation add column period_id text collate "C";
-- down
alter table usage_reservation drop column period_id;
