import fs from "node:fs"
import path from "node:path"
import { listFiles } from "../harness/cache"
import { ROOT } from "../harness/paths"

const API_DIR = path.join(ROOT, "src/api")

/** Every route in the file tree, such as `GET /admin/usage/periods/{id}`. */
export function findRoutes(): string[] {
  return listFiles(API_DIR)
    .filter((file) => path.basename(file) === "route.ts")
    .flatMap((file) => {
      const url = path.dirname(file).slice(API_DIR.length).replaceAll("[", "{").replaceAll("]", "}")
      const methods = fs.readFileSync(file, "utf8").matchAll(/^export .*?\b(GET|POST|PUT|PATCH|DELETE)\b/gm)
      return [...methods].map(([, method]) => `${method} ${url}`)
    })
    .sort()
}

/** Calls a route such as `POST /periods/{id}/close`, checks the answer against OpenAPI, and gives its body. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type CallRoute = (route: string, fields?: Record<string, unknown>) => Promise<any>

export const ALL_TIME = { from: "2000-01-01T00:00:00Z", to: "2200-01-01T00:00:00Z" }

export function usageUrl(route: string, query: Record<string, string> = {}): string {
  return `/admin/usage${route}?${new URLSearchParams(query)}`
}
