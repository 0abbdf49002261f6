import type { Database } from "./database/database"
import type { ErrorLog } from "./error-log"
import type { LogWriter } from "./ingest/log-writer"
import type { UsageOptions } from "./options"
import type { Outbox } from "./outbox"
import type { Sinks } from "./sinks"

/** What every part of the module works with. */
export type Context = {
  options: UsageOptions
  database: Database
  sinks: Sinks
  writer: LogWriter
  outbox: Outbox
  errors: ErrorLog
  warn: (message: string) => void
}
