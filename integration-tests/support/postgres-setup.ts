import type { TestProject } from "vitest/node"
import { startPostgres } from "../harness/postgres"

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string
  }
}

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const server = await startPostgres()
  project.provide("postgresUrl", server.url)
  return server.close
}
