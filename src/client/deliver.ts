import type { RecordResult } from "../contracts/recording"
import { UsageClientError } from "./transport"
import type { Transport } from "./transport"

export type Outcome = "written" | "duplicate" | { refused: string }

/** In UTF-16 units: large enough to be efficient, and below the 1 MB that proxies commonly allow. */
export const MAX_BATCH_LENGTH = 900_000

const CONFLICT = { refused: "its identity is already in the log with another quantity or other properties" }

function isRefusal(error: unknown): error is UsageClientError {
  return (
    error instanceof UsageClientError && ["invalid_data", "not_allowed", "too_large"].includes(error.type)
  )
}

/** Commits events, each given as JSON text. The server refuses a call whole, so a refused one is halved. */
export async function deliver(transport: Transport, events: string[]): Promise<Outcome[]> {
  let result: RecordResult
  try {
    result = await transport.json("/events?wait=true", `{"events":[${events.join()}]}`)
  } catch (error) {
    if (!isRefusal(error)) throw error
    if (events.length === 1)
      return [{ refused: error.message.replace(/events\[0\]\.?/g, "").replace(/^: /, "") }]
    const half = events.length >> 1
    return [
      ...(await deliver(transport, events.slice(0, half))),
      ...(await deliver(transport, events.slice(half))),
    ]
  }
  if (result?.statuses?.length !== events.length || result.statuses.includes("queued")) {
    throw new UsageClientError("unexpected", "The server's answer does not confirm the events that were sent")
  }
  return result.statuses.map((status) => (status === "conflict" ? CONFLICT : (status as Outcome)))
}
