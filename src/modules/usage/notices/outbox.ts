import { setTimeout as sleep } from "node:timers/promises"
import type { IEventBusModuleService } from "@medusajs/framework/types"
import { UsageError } from "../../../core/errors"
import type { Sql } from "../database/sql"
import type { ErrorLog } from "./error-log"

const MESSAGES_AT_ONCE = 500
// Well within the time after which the database ends an idle transaction.
const EMIT_LIMIT_MS = 3_000

export type Message = { name: string; data: object }

type EventBus = Pick<IEventBusModuleService, "emit"> & { eventToSubscribersMap?: Map<unknown, unknown> }

/** A message is stored with the change that it announces, and removed only once the event bus has taken it. */
export class Outbox {
  /** Subscribers are bound after modules load, and what is emitted before that reaches nobody. */
  open = false
  /** Emits that outlasted their transaction. The bus may still take them, so they are not sent again meanwhile. */
  private overdue = 0

  constructor(
    private readonly sql: Sql,
    private readonly eventBus: () => EventBus | undefined,
    private readonly errors: ErrorLog,
  ) {}

  async add(transaction: Sql, messages: Message[]): Promise<void> {
    if (messages.length === 0) return
    await transaction.query(
      "insert into usage_outbox (name, data) select * from json_to_recordset($1) as m(name text, data json)",
      [JSON.stringify(messages)],
    )
  }

  async hasMessages(sql: Sql): Promise<boolean> {
    return (await sql.query("select from usage_outbox limit 1")).length > 0
  }

  async erase(transaction: Sql, subject: string): Promise<void> {
    await transaction.query("delete from usage_outbox where data ->> 'subject' = $1", [subject])
  }

  /** Never throws: what is not delivered now goes with the next maintenance. */
  async deliver(): Promise<void> {
    try {
      const eventBus = this.open ? this.eventBus() : undefined
      // `db:migrate` starts the modules and binds no subscriber, not even Medusa's own.
      if (!eventBus || eventBus.eventToSubscribersMap?.size === 0) return
      while (this.overdue === 0 && (await this.deliverSome(eventBus)) === MESSAGES_AT_ONCE);
    } catch (error) {
      this.errors.note("Emitting events", error)
    }
  }

  private deliverSome(eventBus: EventBus): Promise<number> {
    return this.sql.transaction(async (transaction) => {
      const taken = await transaction.query<Message & { id: number }>(
        `with taken as (
           delete from usage_outbox
           where id = any (array(select id from usage_outbox order by id limit $1 for update skip locked)) returning *)
         select id, name, data from taken order by id`,
        [MESSAGES_AT_ONCE],
      )
      if (taken.length === 0) return 0
      const emitting = eventBus.emit(taken.map(({ name, data }) => ({ name, data }))).then(() => true)
      if (await Promise.race([emitting, sleep(EMIT_LIMIT_MS, false, { ref: false })])) return taken.length
      void this.removeOnceEmitted(
        emitting,
        taken.map(({ id }) => id),
      )
      throw new UsageError("unavailable", `The event bus has not answered in ${EMIT_LIMIT_MS} ms.`)
    })
  }

  /** A bus that has lost its server queues the call, and waiting for it would hold a connection that reads need. */
  private async removeOnceEmitted(emitting: Promise<unknown>, ids: number[]): Promise<void> {
    this.overdue++
    try {
      await emitting
      await this.sql.query("delete from usage_outbox where id = any ($1)", [ids])
    } catch (error) {
      this.errors.note("Emitting events", error)
    } finally {
      this.overdue--
    }
  }
}
