import { asValue } from "@medusajs/framework/awilix"
import type { InternalModuleDeclaration, LoaderOptions } from "@medusajs/framework/types"
import { ModulesSdkUtils } from "@medusajs/framework/utils"
import { USAGE_MODULE } from "../constants"
import { parseOptions } from "../options"
import { loadSinks } from "../sinks"

/** Medusa gives a module a MikroORM manager by itself only when it has DML models, and a ledger has none. */
export async function connectionLoader(
  { container, options, logger }: LoaderOptions,
  moduleDeclaration?: InternalModuleDeclaration,
): Promise<void> {
  await ModulesSdkUtils.mikroOrmConnectionLoader({
    moduleName: USAGE_MODULE,
    container,
    options: options ?? {},
    logger,
    moduleDeclaration,
    entities: [],
    pathToMigrations: "",
  })
}

export async function sinksLoader({ container, options }: LoaderOptions): Promise<void> {
  container.register({ usageSinks: asValue(await loadSinks(container, parseOptions(options))) })
}
