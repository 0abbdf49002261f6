import type { TestProject } from "vitest/node"
import { startPostgres, WITHOUT_SYNC } from "../harness/postgres"

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string
  }
}

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const server = await startPostgres(WITHOUT_SYNC)
  project.provide("postgresUrl", server.url)
  return server.close
}
