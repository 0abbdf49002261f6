-- A meter's hourly rows for all subjects. The condition on subject_id always holds, and selects the index by meter.
create function usage_meter_hours(of_meter integer) returns setof usage_hour language sql stable
  as $$ select * from usage_hour where meter_id = of_meter and subject_id > 0 $$;
