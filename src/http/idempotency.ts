import type { MedusaRequest } from "@medusajs/framework/http"
import type { z } from "zod"
import * as input from "../core/input"
import type { JsonObject } from "../core/json"
import { fieldsOf } from "./query"

const optionalName = input.name.optional()

export function idempotencyKeyOf(req: MedusaRequest): string | undefined {
  return input.parse(optionalName, req.headers["idempotency-key"], "Idempotency-Key")
}

export function takesIdempotencyKey(body: z.ZodType | undefined): boolean {
  return body !== undefined && "idempotencyKey" in fieldsOf(body)
}

/** The body's own key wins, since an HTTP library may put a new header on each call. */
export function withHeaderKey(body: JsonObject, req: MedusaRequest): JsonObject {
  const field = "idempotency_key" in body ? "idempotency_key" : "idempotencyKey"
  const key = idempotencyKeyOf(req)
  return key && body[field] == null ? { ...body, [field]: key } : body
}
