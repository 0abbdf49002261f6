import { promisify } from "node:util"
import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { raw } from "body-parser"
import { messageOf, UsageError } from "../core/errors"
import { isPlainObject } from "../core/json"
import type { JsonObject } from "../core/json"
import { HttpError } from "./errors"

export const MAX_BODY_MIB = 10
export const JSON_TYPE = "application/json"

const readBytes = promisify(raw({ type: () => true, limit: MAX_BODY_MIB * 1024 * 1024 }))
// Replacing bad bytes would bill two different subjects as one.
const utf8 = new TextDecoder("utf-8", { fatal: true })

export function mediaTypeOf(req: MedusaRequest): string {
  return (req.headers["content-type"] ?? "").split(";", 1)[0].trim().toLowerCase()
}

export function unsupportedType(expected: string): HttpError {
  return new HttpError("unsupported_media_type", `Content-Type: must be ${expected}`)
}

/** The body, inflated. The limit counts inflated bytes, and inflating stops there. */
export async function readText(req: MedusaRequest, res: MedusaResponse): Promise<string> {
  try {
    await readBytes(req, res)
    return Buffer.isBuffer(req.body) ? utf8.decode(req.body) : ""
  } catch (error) {
    const { status } = error as { status?: number }
    if (status === 413) {
      throw new UsageError(
        "too_large",
        `body: is larger than ${MAX_BODY_MIB} MiB: send it in several requests`,
      )
    }
    if (status === 415)
      throw new HttpError("unsupported_media_type", "Content-Encoding: must be gzip, deflate, br or zstd")
    throw new UsageError("invalid_data", `body: cannot be read: ${messageOf(error)}`)
  }
}

export function parseJson(text: string, path: string | (() => string)): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    throw new UsageError(
      "invalid_data",
      `${typeof path === "string" ? path : path()}: is not JSON: ${messageOf(error)}`,
    )
  }
}

/** No body is an empty object. It is left in `req.body`, where Medusa's validators look for it. */
export async function readJsonObject(req: MedusaRequest, res: MedusaResponse): Promise<JsonObject> {
  if (isPlainObject(req.body)) return req.body
  const text = await readText(req, res)
  if (text !== "" && mediaTypeOf(req) !== JSON_TYPE) throw unsupportedType(JSON_TYPE)
  const body = text === "" ? {} : parseJson(text, "body")
  if (!isPlainObject(body)) throw new UsageError("invalid_data", "body: must be a JSON object")
  return (req.body = body)
}
