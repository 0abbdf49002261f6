import { finished } from "node:stream"
import { getHeapStatistics } from "node:v8"
import type { MedusaResponse } from "@medusajs/framework/http"
import { UsageError } from "../core/errors"

export const MAX_BODY_MIB = 10
const MAX_BODY_BYTES = MAX_BODY_MIB * 1024 * 1024
const SMALL_BODY_BYTES = 64 * 1024

/** Parsed, a body can take twenty times its size, so this much can fill a third of the heap. */
const BUDGET_BYTES = Math.max(MAX_BODY_BYTES, getHeapStatistics().heap_size_limit / 64)

/** The inflated bytes of the bodies that this process is reading or working on. */
let bytesInUse = 0
const handlers = new WeakMap<MedusaResponse, Promise<void>>()

/** A caller may hang up at once, but its body stays in memory until the handler is done with it. */
export function keepBodyCharged(res: MedusaResponse, handler: Promise<void>): Promise<void> {
  handlers.set(res, handler)
  return handler
}

/** One request's part of the budget. */
export class BodyCharge {
  private bytes = 0

  constructor(res: MedusaResponse) {
    finished(res, () => void Promise.allSettled([handlers.get(res)]).then(() => this.release()))
  }

  add(bytes: number): void {
    this.bytes += bytes
    bytesInUse += bytes
    if (this.bytes > MAX_BODY_BYTES) {
      throw new UsageError(
        "too_large",
        `body: is larger than ${MAX_BODY_MIB} MiB: send it in several requests`,
      )
    }
    // Small bodies have some room of their own, so that an import cannot shut out quota decisions.
    if (bytesInUse > BUDGET_BYTES * (this.bytes > SMALL_BODY_BYTES ? 1 : 1.25)) {
      throw new UsageError(
        "unavailable",
        "The server is busy with other requests' bodies. Try again shortly.",
      )
    }
  }

  release(): void {
    bytesInUse -= this.bytes
    this.bytes = 0
  }
}
