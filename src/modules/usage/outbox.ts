import type { IEventBusModuleService } from "@medusajs/framework/types"
import type { ErrorLog } from "./error-log"
import type { Sql } from "./sink"

const MESSAGES_AT_ONCE = 500

export type Message = { name: string; data: object }

/** A message is stored with the change that it announces, and removed only once the event bus has taken it. */
export class Outbox {
  /** Subscribers are bound after modules load, and what is emitted before that reaches nobody. */
  open = false

  constructor(
    private readonly sql: Sql,
    private readonly eventBus: () => Pick<IEventBusModuleService, "emit"> | undefined,
    private readonly errors: ErrorLog,
  ) {}

  async add(transaction: Sql, messages: Message[]): Promise<void> {
    if (messages.length === 0) return
    await transaction.query(
      "insert into usage_outbox (name, data) select * from json_to_recordset($1) as m(name text, data json)",
      [JSON.stringify(messages)],
    )
  }

  /** Never throws: what is not delivered now goes with the next upkeep. */
  async deliver(): Promise<void> {
    try {
      const eventBus = this.open ? this.eventBus() : undefined
      while (eventBus && (await this.deliverSome(eventBus)) === MESSAGES_AT_ONCE);
    } catch (error) {
      this.errors.note("Emitting events", error)
    }
  }

  private deliverSome(eventBus: Pick<IEventBusModuleService, "emit">): Promise<number> {
    return this.sql.transaction(async (transaction) => {
      const messages = await transaction.query<Message>(
        `with taken as (
           delete from usage_outbox
           where id = any (array(select id from usage_outbox order by id limit $1 for update skip locked)) returning *)
         select name, data from taken order by id`,
        [MESSAGES_AT_ONCE],
      )
      if (messages.length > 0) await eventBus.emit(messages)
      return messages.length
    })
  }
}
