import { pipeline } from "node:stream/promises"
import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import type { ReturnWorkflow } from "@medusajs/framework/workflows-sdk"
import type { z } from "zod"
import * as input from "../core/input"
import type { UsageModuleService } from "../modules/usage/service"
import { usageService } from "../workflows/service-step"
import { authenticate, requireDatabase } from "./auth/authenticate"
import { authorize } from "./auth/permissions"
import type { Permission } from "./auth/permissions"
import { readJsonObject } from "./body"
import { sendError } from "./errors"
import { readQuery } from "./query"

/** What the OpenAPI document says of a route. */
export type RouteSpec<Query extends z.ZodType = z.ZodType, Body extends z.ZodType = z.ZodType> = {
  name: string
  summary: string
  /** Whoever is handed the query or the body validates it. Without a schema, any field is refused. */
  query?: Query
  body?: Body
  readsOwnBody?: true
  status?: number
  /** The media type of an answer that comes as pieces of text. */
  streams?: string
}

export type RouteContext<Query = unknown, Body = unknown> = {
  usage: UsageModuleService
  query: Query
  body: Body
  req: AuthenticatedMedusaRequest
  res: MedusaResponse
  run<Input, Result>(workflow: ReturnWorkflow<Input, Result, []>, input: NoInfer<Input>): Promise<Result>
}

export type Route<Answer = unknown> = {
  (req: AuthenticatedMedusaRequest, res: MedusaResponse): Promise<void>
  spec: RouteSpec
  /** Never set. The OpenAPI document describes the answer from this type. */
  answer?: Answer
}

const noFields = input.inputObject({})

/**
 * The workflow engine copies a plain object key by key, which fails on "hasOwnProperty" and loses "__proto__".
 * An instance of a class it copies as JSON.
 */
class JsonInput {}
const copiedAsJson = <Input>(given: Input): Input =>
  given && Object.setPrototypeOf({ ...given }, JsonInput.prototype)

/**
 * A handler under /admin/usage. It authenticates the caller itself, so a route file can turn off Medusa's
 * slower check with `AUTHENTICATE = false` and still not depend on any matcher.
 */
export function adminRoute<Answer, Query extends z.ZodType, Body extends z.ZodType>(
  spec: RouteSpec<Query, Body> & { permission: Permission },
  answer: (context: RouteContext<z.input<Query>, z.input<Body>>) => Promise<Answer>,
): Route<Answer> {
  const handler = async (req: AuthenticatedMedusaRequest, res: MedusaResponse): Promise<void> => {
    try {
      if (!(await authenticate(req, res))) return
      await authorize(req, res, spec.permission)

      const query = readQuery(req)
      const body = req.method === "POST" && !spec.readsOwnBody ? await readJsonObject(req, res) : undefined
      if (!spec.query) input.parse(noFields, query)
      if (!spec.body && body) input.parse(noFields, body)

      const result = await answer({
        usage: usageService(req.scope),
        query: query as z.input<Query>,
        body: body as z.input<Body>,
        req,
        res,
        async run(workflow, given) {
          await requireDatabase(req)
          return (await workflow(req.scope).run({ input: copiedAsJson(given) })).result
        },
      })
      res.status(spec.status ?? 200)
      // A failure midway destroys the connection, so that half a file never looks like a whole one.
      if (spec.streams) await pipeline(result as AsyncIterable<string>, res.type(spec.streams))
      else res.json(result)
    } catch (error) {
      sendError(req, res, error)
    }
  }
  return Object.assign(handler, { spec })
}
