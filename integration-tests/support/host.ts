import { inject } from "vitest"
import { type App, type AppOptions, createApp } from "../harness/host"

export type { App, Host } from "../harness/host"

/** An application on the test run's PostgreSQL. Close it in `afterAll`. */
export function createTestApp(options: Partial<AppOptions> = {}): Promise<App> {
  return createApp({
    ...options,
    postgresUrl: options.postgresUrl ?? inject("postgresUrl"),
    template: options.template ?? (options.postgresUrl ? undefined : inject("hostTemplate")),
  })
}
