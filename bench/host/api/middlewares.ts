import { defineMiddlewares } from "@medusajs/framework/http"

// Medusa's default limit is too small for 1,000 events.
export default defineMiddlewares([{ matcher: "/admin/bench/baseline", bodyParser: { sizeLimit: "10mb" } }])
