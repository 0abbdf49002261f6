import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import path from "node:path"
import { asValue } from "@medusajs/framework/awilix"
import type { Knex } from "@medusajs/framework/mikro-orm/postgresql"
import type { InternalModuleDeclaration } from "@medusajs/framework/types"
import { ContainerRegistrationKeys, createMedusaContainer, ModulesSdkUtils } from "@medusajs/framework/utils"
import source from "../../src/modules/usage"
import type { UsagePluginOptions } from "../../src/modules/usage/options"
import type { UsageModuleService } from "../../src/modules/usage/service"

export { migrateModule, MIGRATIONS } from "./migrations"

export type ModuleCode = typeof source

export type RunningModule = {
  usage: UsageModuleService
  /** The pool that the module shares with the shop. */
  knex: Knex
  emitted: { name: string; data: Record<string, unknown> }[]
  /** Replace `emit` to inject a fault. */
  eventBus: { emit(messages: RunningModule["emitted"]): Promise<void> }
  warnings: string[]
  infos: string[]
  stop(): Promise<void>
}

/** The module as Medusa loads it, through its own loaders and hooks, without the rest of an application. */
export async function startModule(
  databaseUrl: string,
  options: UsagePluginOptions = {},
  code: ModuleCode = source,
  schema?: string,
): Promise<RunningModule> {
  const ownJournal = options.journalDir ? null : mkdtempSync(path.join(tmpdir(), "usage-journal-"))
  // The default mode depends on this machine's disk. A test of that gives `flushMode: undefined`.
  const settings: UsagePluginOptions = { journalDir: ownJournal!, flushMode: "buffered", ...options }
  const knex = ModulesSdkUtils.createPgConnection({ clientUrl: databaseUrl, schema })
  const emitted: RunningModule["emitted"] = []
  const warnings: string[] = []
  const infos: string[] = []
  const eventBus: RunningModule["eventBus"] = { emit: async (messages) => void emitted.push(...messages) }

  const container = createMedusaContainer()
  container.register({
    [ContainerRegistrationKeys.PG_CONNECTION]: asValue(knex),
    logger: asValue({
      warn: (message: string) => warnings.push(message),
      info: (message: string) => infos.push(message),
    }),
    event_bus: asValue(eventBus),
  })
  const release = async (): Promise<void> => {
    await knex.destroy()
    if (ownJournal) rmSync(ownJournal, { recursive: true, force: true })
  }
  try {
    const loading = { container, options: settings as Record<string, unknown> }
    for (const loader of code.loaders!)
      await loader(loading, { scope: "internal" } as InternalModuleDeclaration)
    const usage = new code.service(container.cradle as never, settings)
    await usage.__hooks.onApplicationStart()
    const stop = (): Promise<void> => usage.__hooks.onApplicationShutdown().then(release)
    return { usage, knex, emitted, eventBus, warnings, infos, stop }
  } catch (error) {
    await release()
    throw error
  }
}
