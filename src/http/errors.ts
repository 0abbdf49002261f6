import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { ContainerRegistrationKeys } from "@medusajs/framework/utils"
import type { UsageErrorType } from "../core/errors"

export const RETRY_AFTER_SECONDS = 1

type HttpErrorType = "forbidden" | "unsupported_media_type"

/** A refusal that only HTTP has. */
export class HttpError extends Error {
  override readonly name = "HttpError"

  constructor(
    readonly type: HttpErrorType,
    message: string,
  ) {
    super(message)
  }
}

export const STATUSES: Record<UsageErrorType | HttpErrorType, number> = {
  invalid_data: 400,
  not_allowed: 400,
  forbidden: 403,
  not_found: 404,
  too_large: 413,
  unsupported_media_type: 415,
  unavailable: 503,
}

type Thrown = { name?: string; type: keyof typeof STATUSES; message: string; stack?: string; code?: string }

/** Only our own messages reach the caller: any other could hold SQL or a connection string. */
export function sendError(req: MedusaRequest, res: MedusaResponse, error: unknown): void {
  // Known by name, because a workflow hands its error over as a plain object.
  const { name, type, message, stack, code } = Object(error) as Thrown
  const isOurs = name === "UsageError" || name === "HttpError"
  const callerLeft = code === "ERR_STREAM_PREMATURE_CLOSE"
  if (!callerLeft && (!isOurs || res.destroyed)) {
    const logger = req.scope.resolve(ContainerRegistrationKeys.LOGGER)
    logger.error(`${req.method} ${req.originalUrl.split("?", 1)[0]} failed: ${stack ?? String(error)}`)
  }
  if (res.destroyed) return

  if (!isOurs) {
    res.status(500).json({ type: "unknown_error", message: "The request failed. The server's log says why." })
    return
  }
  if (type === "unavailable") res.set("Retry-After", String(RETRY_AFTER_SECONDS))
  res.status(STATUSES[type]).json({ type, message })
}
