import { asValue } from "@medusajs/framework/awilix"
import type { EntityManager } from "@medusajs/framework/mikro-orm/postgresql"
import type { InternalModuleDeclaration, LoaderOptions } from "@medusajs/framework/types"
import { ContainerRegistrationKeys, ModulesSdkUtils, toMikroOrmEntities } from "@medusajs/framework/utils"
import { isUnavailable } from "../../../core/errors"
import { Database } from "../database/database"
import type { Pool } from "../database/driver"
import { requireUtf8 } from "../database/encoding"
import { checkPlacement } from "../log/external/boot-checks"
import { loadSinks } from "../log/external/load-sinks"
import { MODELS } from "../models"
import { parseOptions, USAGE_MODULE } from "../options"
import { PlanCatalogue } from "../plans/catalogue"
import { isMigrated } from "../plans/store"

const entities = toMikroOrmEntities(Object.values(MODELS))

// Medusa would supply these two loaders itself. With them here, the module also loads without an application.
export const containerLoader = ModulesSdkUtils.moduleContainerLoaderFactory({
  moduleModels: Object.fromEntries(entities.map((entity) => [entity.name, entity])),
  moduleServices: {},
})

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
    entities,
    pathToMigrations: "",
  })
}

export async function ledgerLoader({ container, options: given, logger }: LoaderOptions): Promise<void> {
  const options = parseOptions(given)
  const plans = new PlanCatalogue(options)
  container.register({
    usageSinks: asValue(await loadSinks(container, options.providers)),
    usagePlans: asValue(plans),
  })

  // Here, since Medusa swallows what a start hook throws.
  const database = new Database(
    container.resolve<EntityManager>(ContainerRegistrationKeys.MANAGER).getKnex().client as Pool,
  )
  const warn = (message: string): void => (logger ?? console).warn(`medusa-usage: ${message}`)
  try {
    await requireUtf8(database.checks)
    // `db:migrate` runs this loader too, before it has made the tables.
    if (!(await isMigrated(database.checks))) return
    await checkPlacement(database.checks, options, plans, warn)
    await plans.storeOptions(database.writes)
  } catch (error) {
    // Appends and reads go by the database's record in any case, so an outage need not stop the boot.
    if (!isUnavailable(error)) throw error
  } finally {
    database.stop()
  }
}
