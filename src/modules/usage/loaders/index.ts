/* eslint-disable @medusajs/loader-must-be-exported-in-module-definition -- The rule misses named exports. */
import { asValue } from "@medusajs/framework/awilix"
import type { EntityManager } from "@medusajs/framework/mikro-orm/postgresql"
import type { InternalModuleDeclaration, LoaderOptions } from "@medusajs/framework/types"
import { ContainerRegistrationKeys, ModulesSdkUtils } from "@medusajs/framework/utils"
import { isUnavailable } from "../../../core/errors"
import { Database } from "../database/database"
import type { Pool } from "../database/driver"
import { requireUtf8 } from "../database/encoding"
import { checkPlacement } from "../log/external/boot-checks"
import { loadSinks } from "../log/external/load-sinks"
import { parseOptions, USAGE_MODULE } from "../options"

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

export async function sinksLoader({ container, options: given, logger }: LoaderOptions): Promise<void> {
  const options = parseOptions(given)
  container.register({ usageSinks: asValue(await loadSinks(container, options.providers)) })

  // Here, since Medusa swallows what a start hook throws.
  const database = new Database(
    container.resolve<EntityManager>(ContainerRegistrationKeys.MANAGER).getKnex().client as Pool,
  )
  const warn = (message: string): void => (logger ?? console).warn(`medusa-usage: ${message}`)
  try {
    await requireUtf8(database.checks)
    await checkPlacement(database.checks, options, warn)
  } catch (error) {
    // Appends and reads go by the database's record in any case, so an outage need not stop the boot.
    if (!isUnavailable(error)) throw error
  } finally {
    database.stop()
  }
}
