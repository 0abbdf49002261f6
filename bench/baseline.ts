import { createHash, randomUUID } from "node:crypto"
import type { Knex } from "@medusajs/framework/mikro-orm/postgresql"

// The plain design: a text key, four indexes, a buffer flushed through knex as multi-row VALUES, and SUM to read.
// It has no journal, no guards, no rollups and no hashes.

export const BASELINE_SCHEMA = `
  create table plain_event (
    id text primary key, meter text not null, subject text not null, quantity bigint not null,
    occurred_at timestamptz not null, source text, properties jsonb, metadata jsonb,
    created_at timestamptz not null default now(), updated_at timestamptz not null default now(), deleted_at timestamptz
  );
  create index on plain_event (meter, subject, occurred_at);
  create index on plain_event (meter, occurred_at);
  create index on plain_event (deleted_at) where deleted_at is null;
  create table plain_counter (subject text, meter text, used bigint not null, primary key (subject, meter));
  create table plain_result (id text primary key, subject text not null, lines jsonb not null, total bigint not null)`

const BATCH_SIZE = 500
const MAX_BUFFERED = 10_000

export type PlainEvent = {
  meter: string
  subject: string
  quantity: number
  occurredAt?: string
  idempotencyKey?: string
  properties?: Record<string, unknown>
  metadata?: Record<string, unknown>
}

function toRow({
  meter,
  subject,
  quantity,
  occurredAt,
  idempotencyKey,
  properties,
  metadata,
}: PlainEvent): object {
  const instant = new Date(occurredAt ?? Date.now())
  if (!meter || !subject || !Number.isSafeInteger(quantity) || Number.isNaN(instant.getTime()))
    throw new Error("Invalid event")
  const key = createHash("sha256")
    .update([meter, subject, idempotencyKey ?? randomUUID()].join("\x1f"))
    .digest("hex")
  const json = (value: unknown): string | null => (value ? JSON.stringify(value) : null)
  return {
    id: `uev_${key}`,
    meter,
    subject,
    quantity,
    occurred_at: instant,
    properties: json(properties),
    metadata: json(metadata),
  }
}

export class Baseline {
  private readonly rows: object[] = []
  private flushing: Promise<void> | null = null

  constructor(private readonly knex: Knex) {}

  async record(input: PlainEvent | PlainEvent[], { wait = false } = {}): Promise<void> {
    const rows = [input].flat().map(toRow)
    if (wait) return this.insert(rows)
    while (this.rows.length + rows.length > MAX_BUFFERED && this.rows.length > 0) await this.flushBatch()
    this.rows.push(...rows)
    if (this.rows.length >= BATCH_SIZE) void this.flushBatch()
  }

  async flush(): Promise<void> {
    while (this.rows.length > 0 || this.flushing) await this.flushBatch()
  }

  /** One statement: a conditional update of the counter, and the event if that passed. */
  async consume({ meter, subject, quantity }: PlainEvent, limit: number): Promise<boolean> {
    const { rowCount } = await this.knex.raw(
      `with passed as (
         update plain_counter set used = used + :quantity
         where subject = :subject and meter = :meter and used + :quantity <= :limit returning 1)
       insert into plain_event (id, meter, subject, quantity, occurred_at)
       select :id, :meter, :subject, :quantity, now() from passed`,
      { ...toRow({ meter, subject, quantity }), limit },
    )
    return rowCount === 1
  }

  /** `select` and `rest` are SQL around one subject's events in a window. */
  async read(
    query: { meter: string; subject: string; from: string; to: string },
    select = "sum(quantity) as total, count(*), min(occurred_at), max(occurred_at)",
    rest = "",
  ): Promise<{ total: string }[]> {
    const { rows } = await this.knex.raw(
      `select ${select} from plain_event
       where meter = ? and subject = ? and occurred_at >= ? and occurred_at < ? and deleted_at is null ${rest}`,
      [query.meter, query.subject, query.from, query.to],
    )
    return rows
  }

  private flushBatch(): Promise<void> {
    return (this.flushing ??= this.insert(this.rows.splice(0, BATCH_SIZE)).then(() => {
      this.flushing = null
      if (this.rows.length >= BATCH_SIZE) void this.flushBatch()
    }))
  }

  private async insert(rows: object[]): Promise<void> {
    if (rows.length > 0) await this.knex("plain_event").insert(rows).onConflict("id").ignore()
  }
}
