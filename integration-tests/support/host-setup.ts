import type { TestProject } from "vitest/node"
import { createTemplate } from "../harness/host"
import { startPostgres, WITHOUT_SYNC } from "../harness/postgres"

declare module "vitest" {
  interface ProvidedContext {
    hostTemplate?: string
  }
}

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const server = await startPostgres(WITHOUT_SYNC)
  const template = await createTemplate(server.url)
  project.provide("postgresUrl", server.url)
  project.provide("hostTemplate", template.name)

  return async () => {
    await template.drop()
    await server.close()
  }
}
