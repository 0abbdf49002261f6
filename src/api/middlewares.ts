import { authenticate, defineMiddlewares } from "@medusajs/framework/http"
import { authenticateEarly } from "../http/auth/authenticate"

// "/admin/usage/*" would also match a host's own "/admin/usage-report".
const PATHS = ["/admin/usage/:a", "/admin/usage/:a/:b", "/admin/usage/:a/:b/:c"]

export default defineMiddlewares({
  routes: [
    // Medusa orders middlewares by their matcher. This one sorts ahead of the host's own.
    { matcher: "/admin*", middlewares: [authenticateEarly] },
    // `adminRoute` reads the body itself, once the caller is known.
    ...PATHS.map((matcher) => ({ matcher, bodyParser: false as const })),
    { matcher: "/store/usage", middlewares: [authenticate("customer", ["session", "bearer"])] },
  ],
})
