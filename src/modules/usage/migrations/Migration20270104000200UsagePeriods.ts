import { Migration } from "@medusajs/framework/mikro-orm/migrations"

/** Periods, their results, and the subscriptions that open them. Documents are `json`: `jsonb` rewrites numbers. */
export class Migration20270104000200UsagePeriods extends Migration {
  override up(): void {
    this.addSql(`
      create table usage_period (
        id text collate "C" primary key,
        subject_id integer not null,
        from_ms bigint not null,
        to_ms bigint not null check (from_ms < to_ms),
        -- The window of its quotas, which cutting the period short leaves as it was.
        quota_from_ms bigint not null,
        quota_to_ms bigint not null,
        -- The plan and cycle that opened it, or null when a host did by hand.
        choice json,
        terms json,
        closed_ms bigint,
        adjusted_ms bigint,
        -- The last append into it after its end, until a result covers that.
        late_sequence bigint,
        -- How many of its results the host has not marked.
        uninvoiced integer not null default 0,
        -- An erasure has ended it, and stretches it over whatever arrives until the erasure is done.
        is_last boolean not null default false,
        erased boolean not null default false
      );
      create index usage_period_subject on usage_period (subject_id, to_ms);
      create index usage_period_start on usage_period (from_ms, id);
      create index usage_period_invoiced on usage_period (from_ms, id) where closed_ms is not null and uninvoiced = 0;
      create index usage_period_uninvoiced on usage_period (from_ms, id) where uninvoiced <> 0;
      create index usage_period_due on usage_period (to_ms, id) where closed_ms is null and choice is not null;
      create index usage_period_late on usage_period (to_ms, id)
        where closed_ms is not null and late_sequence is not null;

      create table usage_result (
        id text collate "C" primary key,
        period_id text collate "C" not null,
        revision integer not null,
        -- It covers the period's events with a lower sequence number.
        watermark bigint not null,
        -- The sum of their sequence numbers and times of arrival, which no digest covers.
        arrivals numeric not null,
        document json not null,
        unique (period_id, revision)
      );
      create trigger usage_result_append_only before update or delete on usage_result
        for each row execute function usage_refuse_change();
      create trigger usage_result_no_truncate before truncate on usage_result execute function usage_refuse_change();

      -- What may change about a result.
      create table usage_result_state (
        position bigint generated always as identity primary key,
        result_id text collate "C" not null unique,
        invoiced_ms bigint,
        invoice_id text,
        -- Each usage line's hour hashes, to name the hours that differ later. Erasure removes them.
        hours bytea
      );
      alter table usage_result_state alter hours set storage external;
      create index usage_result_uninvoiced on usage_result_state (position) where invoiced_ms is null;

      -- What opens a subject's periods from next_ms on. Cancelling deletes it.
      create table usage_subscription (
        subject_id integer primary key,
        subject text not null,
        choice json not null,
        -- The last known terms, for when the plan has left the configuration.
        terms json not null,
        next_ms bigint not null,
        quota_from_ms bigint not null
      );
      create index usage_subscription_due on usage_subscription (next_ms, subject_id);
    `)
  }

  override down(): void {
    this.addSql(`
      -- The guards refuse this while there are events or results, and so the rollback.
      truncate usage_log, usage_result;
      drop table usage_subscription, usage_result_state, usage_result, usage_period;
    `)
  }
}
