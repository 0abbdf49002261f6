import type { SinkSelection } from "../sink"

/** The fields of the SQL type `usage_selection`. */
export function selectionRecord(selection: SinkSelection): object {
  return {
    subject: selection.subject,
    meter: selection.meter,
    from_ms: selection.from,
    to_ms: selection.to,
    before: selection.before ?? Number.MAX_SAFE_INTEGER,
    wanted: selection.match,
    unwanted: selection.except.length > 0 ? selection.except : null,
    aggregation: selection.aggregation,
    property: selection.property,
    with_hours: !selection.withoutHours,
  }
}
