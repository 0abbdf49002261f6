import { EventEmitter } from "node:events"
import { createRequire } from "node:module"
import { expect, it } from "vitest"
import config from "../api/middlewares"

// Medusa's audit module needs a licence. The framework's own code, which decides what is logged, does not.
const framework = createRequire(require.resolve("@medusajs/framework/http"))
const { createAuditMiddleware, mergeAuditConfigRoutes } = framework("./audit")
const { RoutesFinder } = framework("./routes-finder")
const { RoutesSorter } = framework("./routes-sorter")

function entriesOf(route, body) {
  const [method, matcher] = route.replace(" ", " /admin/usage").split(" ")
  const settings = config.routes
    .filter(({ audit }) => audit !== undefined)
    .map(({ matcher, methods = ["GET", "POST"], audit }) => ({ matcher, methods, config: audit }))
  const order = ["static", "params", "regex", "wildcard", "global"]
  const entries = []
  const res = Object.assign(new EventEmitter(), { statusCode: 200 })
  createAuditMiddleware({
    routesFinder: new RoutesFinder([{ matcher, method }]),
    auditRoutesFinder: new RoutesFinder(new RoutesSorter(mergeAuditConfigRoutes(settings)).sort(order)),
    getAuditService: () => ({ createAuditLogs: (entry) => entries.push(entry) }),
    logger: { warn: expect.unreachable },
  })({ method, path: matcher.replace(":id", "uprd_1"), body, get: () => undefined }, res, () => {})
  res.emit("finish")
  return entries.map((entry) => [entry.action, entry.resource_type, entry.resource_id])
}

it.each(["POST /events", "POST /consume", "POST /reserve", "POST /settle", "POST /flush", "GET /periods"])(
  "logs nothing for %s",
  (route) => expect(entriesOf(route, { subject: "cus_1" })).toEqual([]),
)

it.each([
  ["POST /erase", { subject: "cus_1" }, ["usage.erase", "usage_subject", "cus_1"]],
  ["POST /grants", { meter: "sms", subject: "cus_1" }, ["usage.grants", "usage_subject", "cus_1"]],
  ["POST /corrections", { key: "uev_1" }, ["usage.corrections", "usage_event", "uev_1"]],
  ["POST /periods/:id/close", {}, ["period.close", "period", "uprd_1"]],
  ["POST /erase", undefined, ["usage.erase", "usage", null]],
])("logs %s with what it acts on", (route, body, entry) => expect(entriesOf(route, body)).toEqual([entry]))
