import type { AuditRouteConfig, MiddlewareRoute } from "@medusajs/framework/http"
import { name } from "../core/input"

/** The fields by which a write names what it acts on, and the type of each in the audit log. */
const RESOURCE_TYPES = {
  subject: "usage_subject",
  key: "usage_event",
  meter: "usage_meter",
}

/** Medusa finds an id in a path by itself, but a subject is never part of one. */
const resource: AuditRouteConfig["resource"] = (req) => {
  if (req.params.id) return undefined
  for (const [field, type] of Object.entries(RESOURCE_TYPES)) {
    const id = name.safeParse(Object(req.body)[field]).data
    if (id) return { type, id }
  }
  return undefined
}

export const auditRoutes: MiddlewareRoute[] = [
  // One entry for each metered request would push everything else out of Medusa's audit log.
  ...["events", "consume", "reserve", "settle", "flush"].map((path) => ({
    matcher: `/admin/usage/${path}`,
    audit: false,
  })),
  { matcher: "/admin/usage/*", methods: ["POST"], audit: { resource } },
]
