import { pipeline } from "node:stream/promises"
import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import type { ReturnWorkflow } from "@medusajs/framework/workflows-sdk"
import type { z } from "zod"
import type { ProducerAbility } from "../contracts/producers"
import * as input from "../core/input"
import type { UsageModuleService } from "../modules/usage/service"
import { usageService } from "../workflows/service-step"
import { authenticate, producerKeyOf, requireDatabase } from "./auth/authenticate"
import { checkEventRights } from "./auth/event-rights"
import { authorize } from "./auth/permissions"
import type { Permission } from "./auth/permissions"
import { readJsonObject } from "./body"
import { keepBodyCharged } from "./body-budget"
import { HttpError, sendError } from "./errors"
import { takesIdempotencyKey, withHeaderKey } from "./idempotency"
import { queryReader } from "./query"

/** A route, and all that the OpenAPI document says of it. */
export type RouteSpec<Query extends z.ZodType, Body extends z.ZodType, Answer extends z.ZodType> = {
  name: string
  summary: string
  /** The service validates the query and the body. Without a schema, any field is refused. */
  query?: Query
  body?: Body
  readsOwnBody?: true
  status?: number
  /** What a producer key must be able to do. Without this, the route is closed to producer keys. */
  producers?: ProducerAbility
  answer: Answer
  /** The media type of an answer that comes as pieces of text. */
  streams?: string
  handle(context: RouteContext<z.input<Query>, z.input<Body>>): Promise<NoInfer<z.output<Answer>>>
}

export type RouteContext<Query = unknown, Body = unknown> = {
  usage: UsageModuleService
  query: Query
  body: Body
  req: AuthenticatedMedusaRequest
  res: MedusaResponse
  run<Input, Result>(workflow: ReturnWorkflow<Input, Result, []>, input: NoInfer<Input>): Promise<Result>
}

export type Route = {
  (req: AuthenticatedMedusaRequest, res: MedusaResponse): Promise<void>
  spec: RouteSpec<z.ZodType, z.ZodType, z.ZodType>
}

const noFields = input.inputObject({})

/**
 * The workflow engine copies a plain object key by key, which fails on "hasOwnProperty" and loses "__proto__".
 * An instance of a class it copies as JSON.
 */
class JsonInput {}
const copiedAsJson = <Input>(given: Input): Input =>
  given && Object.setPrototypeOf({ ...given }, JsonInput.prototype)

/** A handler that reads its input, and answers with the result of `handle` or with an error. */
export function route<Query extends z.ZodType, Body extends z.ZodType, Answer extends z.ZodType>(
  spec: RouteSpec<Query, Body, Answer>,
  admit?: (req: AuthenticatedMedusaRequest, res: MedusaResponse) => Promise<boolean>,
): Route {
  const readQuery = queryReader(spec.query ?? noFields)
  const takesKey = takesIdempotencyKey(spec.body)

  const respond = async (req: AuthenticatedMedusaRequest, res: MedusaResponse): Promise<void> => {
    try {
      if (admit && !(await admit(req, res))) return

      const query = readQuery(req.originalUrl)
      const body = req.method === "POST" && !spec.readsOwnBody ? await readJsonObject(req, res) : undefined
      if (!spec.query) input.parse(noFields, query)
      if (!spec.body && body) input.parse(noFields, body)
      // A decision names its meter itself, or in its events. POST /events checks those that it reads.
      if (spec.producers && !spec.readsOwnBody) {
        const given = body ?? query
        await checkEventRights(req, res, [given], () => "")
        if (Array.isArray(given.events)) await checkEventRights(req, res, given.events)
      }

      const result = await spec.handle({
        usage: usageService(req.scope),
        query: query as z.input<Query>,
        body: (takesKey ? withHeaderKey(body!, req) : body) as z.input<Body>,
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
  const handler = (req: AuthenticatedMedusaRequest, res: MedusaResponse): Promise<void> =>
    keepBodyCharged(res, respond(req, res))
  return Object.assign(handler, { spec })
}

/**
 * A route under /admin/usage. It authenticates the caller itself, so its file can turn off Medusa's
 * slower check with `AUTHENTICATE = false` and still not depend on any matcher.
 */
export function adminRoute<Query extends z.ZodType, Body extends z.ZodType, Answer extends z.ZodType>(
  spec: RouteSpec<Query, Body, Answer> & { permission: Permission },
): Route {
  return route(spec, async (req, res) => {
    if (!(await authenticate(req, res))) return false
    const producer = producerKeyOf(req)
    if (!producer) await authorize(req, res, spec.permission)
    else if (!spec.producers || !producer.can.includes(spec.producers)) {
      const needed = spec.producers ? `a producer key that can "${spec.producers}"` : "a secret API key"
      throw new HttpError("forbidden", `This needs ${needed}`)
    }
    return true
  })
}
