import type { UsageOptions } from "../options"
import { whyDiskIsTemporary } from "./disk"

/** When a call to `record` returns, and why. */
export type FlushMode = {
  name: "buffered" | "immediate"
  /** Calls wait for their commit, except in an outage. The option `flushMode: "immediate"` makes no exception. */
  journalsOnlyInOutage: boolean
  reason: string
}

const BUFFERED = "Calls return once their events are in the journal"

/** The journal is trusted only on a disk that outlives the process, unless the host has chosen a mode. */
export function chooseFlushMode(
  { flushMode, journalDir }: Pick<UsageOptions, "flushMode" | "journalDir">,
  whyTemporary = whyDiskIsTemporary(journalDir),
): FlushMode {
  if (flushMode === "immediate") {
    const reason = "Calls wait for their commit, because the option flushMode says so."
    return { name: "immediate", journalsOnlyInOutage: false, reason }
  }
  if (whyTemporary && !flushMode) {
    const reason = `Calls wait for their commit, and the journal serves only in an outage, because ${whyTemporary}.`
    return { name: "immediate", journalsOnlyInOutage: true, reason }
  }
  const risk = whyTemporary ? ` A kill can lose events, since ${whyTemporary}.` : ""
  const cause = flushMode ? "the option flushMode says so" : "its folder is on a lasting disk"
  return { name: "buffered", journalsOnlyInOutage: false, reason: `${BUFFERED}, because ${cause}.${risk}` }
}
