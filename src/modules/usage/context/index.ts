import type { Database } from "../database/database"
import type { ErrorLog } from "../notices/error-log"
import type { LogWriter } from "../log/log-writer"
import type { UsageOptions } from "../options"
import type { Outbox } from "../notices/outbox"
import type { Sinks } from "../log/external/routed-log"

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
