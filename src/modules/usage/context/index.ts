import type { Database } from "../database/database"
import type { EventLog } from "../log/event-log"
import type { LogWriter } from "../log/log-writer"
import type { ErrorLog } from "../notices/error-log"
import type { Outbox } from "../notices/outbox"
import type { UsageOptions } from "../options"
import type { PlanCatalogue } from "../plans/catalogue"

/** What every part of the module works with. */
export type Context = {
  options: UsageOptions
  database: Database
  log: EventLog
  plans: PlanCatalogue
  writer: LogWriter
  outbox: Outbox
  errors: ErrorLog
  warn: (message: string) => void
  info: (message: string) => void
}
