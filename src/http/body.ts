import { finished } from "node:stream"
import type { Transform } from "node:stream"
import { createGunzip, createInflate } from "node:zlib"
import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { messageOf, UsageError } from "../core/errors"
import { parseExactJson } from "../core/exact-json"
import { isPlainObject } from "../core/json"
import type { JsonObject } from "../core/json"
import { BodyCharge } from "./body-budget"
import { HttpError } from "./errors"

export const JSON_TYPE = "application/json"

const INFLATERS = new Map<string, () => Transform>([
  ["gzip", createGunzip],
  ["deflate", createInflate],
])
// Replacing bad bytes would bill two different subjects as one.
const utf8 = new TextDecoder("utf-8", { fatal: true })

export function mediaTypeOf(req: MedusaRequest): string {
  return (req.headers["content-type"] ?? "").split(";", 1)[0].trim().toLowerCase()
}

export function unsupportedType(expected: string): HttpError {
  return new HttpError("unsupported_media_type", `Content-Type: must be ${expected}`)
}

/** Leaving it early keeps the connection open, so that the caller can be told why. */
function inflated(req: MedusaRequest): AsyncIterable<Buffer> {
  const encoding = req.headers["content-encoding"]?.toLowerCase() ?? "identity"
  if (encoding === "identity") return req.iterator({ destroyOnReturn: false })
  const inflater = INFLATERS.get(encoding)?.()
  if (!inflater) throw new HttpError("unsupported_media_type", "Content-Encoding: must be gzip or deflate")
  finished(req, (error) => error && inflater.destroy(error))
  return req.pipe(inflater)
}

/** Not body-parser, which shows nothing of a body until it has all of it: each piece is charged as it inflates. */
export async function readText(req: MedusaRequest, res: MedusaResponse): Promise<string> {
  const source = inflated(req)
  const charge = new BodyCharge(res)
  try {
    const pieces: Buffer[] = []
    for await (const piece of source) {
      charge.add(piece.length)
      pieces.push(piece)
    }
    return utf8.decode(Buffer.concat(pieces))
  } catch (error) {
    charge.release()
    if (error instanceof UsageError) throw error
    throw new UsageError("invalid_data", `body: cannot be read: ${messageOf(error)}`)
  } finally {
    req.unpipe().resume()
  }
}

export function parseJson(text: string, path: string | (() => string)): unknown {
  try {
    return parseExactJson(text)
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
