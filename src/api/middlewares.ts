import { authenticate as medusaAuthenticate, defineMiddlewares } from "@medusajs/framework/http"
import type { MedusaNextFunction, MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { auditRoutes } from "../http/audit"
import { authenticate } from "../http/auth/authenticate"
import { JSON_TYPE, mediaTypeOf, readJsonObject } from "../http/body"
import { sendError } from "../http/errors"

const OURS = /^\/admin\/usage([/?]|$)/i
const INGEST = /^\/admin\/usage\/events\/?(\?|$)/i

/** Lets later middlewares, such as Medusa's validators, see the caller and the body as on any admin route. */
async function prepare(req: MedusaRequest, res: MedusaResponse, next: MedusaNextFunction): Promise<void> {
  if (!OURS.test(req.originalUrl)) return next()
  try {
    if (!(await authenticate(req, res))) return
    if (mediaTypeOf(req) === JSON_TYPE && !INGEST.test(req.originalUrl)) await readJsonObject(req, res)
    next()
  } catch (error) {
    sendError(req, res, error)
  }
}

export default defineMiddlewares({
  routes: [
    // Medusa orders middlewares by their matcher. This one sorts ahead of the host's own.
    { matcher: "/admin*", middlewares: [prepare] },
    // Medusa would read a body before it knows the caller, and only up to 100 KB.
    { matcher: "/admin/usage/*", bodyParser: false },
    { matcher: "/store/usage*", middlewares: [medusaAuthenticate("customer", ["session", "bearer"])] },
    ...auditRoutes,
  ],
})
