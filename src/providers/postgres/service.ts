import type { UsageSink } from "../../modules/usage/sink"
import { append } from "./append"
import { breakdown } from "./breakdown"
import { clearMetadata, erase } from "./erase"
import { find, list } from "./events"
import { measure, metersOf } from "./measure"
import { checkRollups, hashFinishedHours } from "./rollups"

/** The log in the host's own database. Its tables and functions come with the module's migrations. */
export class PostgresSink implements UsageSink {
  static identifier = "postgres"

  append = append
  find = find
  list = list
  measure = measure
  breakdown = breakdown
  metersOf = metersOf
  clearMetadata = clearMetadata
  erase = erase
  maintain = hashFinishedHours
  checkRollups = checkRollups
}
