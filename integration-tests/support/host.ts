import { inject } from "vitest"
import { type App, type AppOptions, createApp } from "../../scripts/lib/host"

export type { App, Host } from "../../scripts/lib/host"

/** An application on the test run's PostgreSQL. Close it in `afterAll`. */
export function createTestApp(options: Partial<AppOptions> = {}): Promise<App> {
  const templateFits = !options.postgresUrl && options.medusa !== "2.23"
  return createApp({
    ...options,
    postgresUrl: options.postgresUrl ?? inject("postgresUrl"),
    template: options.template ?? (templateFits ? inject("hostTemplate") : undefined),
  })
}
