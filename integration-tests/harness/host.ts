import fs from "node:fs"
import path from "node:path"
import type { Child, Exit } from "./child"
import { freePort } from "./free-port"
import { installDashboard } from "./host/dashboard"
import { ADMIN, apiKeyOf, createMigratedDatabase, migrate } from "./host/migrated-database"
import { buildPlugin } from "./host/plugin"
import { createProject } from "./host/project"
import { type Host, listenOn, whenListening } from "./host/server"
import { createDatabase, type Database } from "./postgres"

export { buildPlugin } from "./host/plugin"
export type { Answer, Host } from "./host/server"

export interface AppOptions {
  /** The server on which the application gets a scratch database. */
  postgresUrl: string
  /** The name of a database from `createTemplate` on that server: copying it is faster than restoring a dump. */
  template?: string
  /** Folders laid out as an application's `src`, and copied over it. */
  sources?: string[]
  /** Further files, by their path in the application. */
  files?: Record<string, string>
  /** Builds the dashboard and serves it under /app. */
  dashboard?: boolean
}

export interface ProcessOptions {
  /**
   * The plugin's options. Unless they are given here, even as undefined, `journalDir` is the application's, and
   * `flushMode` is "buffered", since its default depends on this machine's disk.
   */
  options?: Record<string, unknown>
  /** Merged into the Medusa config: `projectConfig`, `modules`, `featureFlags`. */
  config?: Record<string, unknown>
  env?: NodeJS.ProcessEnv
  workerMode?: "shared" | "server" | "worker"
  /** Another way to the database, such as through a proxy. */
  databaseUrl?: string
}

export interface StartOptions extends ProcessOptions {
  /** Under `develop` the pid is the watcher's, and the server is its child. */
  command?: "start" | "develop"
  flags?: string[]
}

/** A Medusa application with the plugin installed. All its processes share its database and its journal folder. */
export interface App {
  dir: string
  databaseUrl: string
  journalDir: string
  apiKey: string
  admin: { email: string; password: string }
  start(options?: StartOptions): Promise<Host>
  /** Runs `medusa exec` on a script, named by its path in the application. */
  exec(script: string, options?: ProcessOptions & { args?: string[] }): Promise<Exit & { logs: string }>
  /** Runs `medusa db:migrate`, which only migrations of your own need. */
  migrate(options?: ProcessOptions): Promise<void>
  /** Starts any other command of the Medusa CLI. */
  cli(args: string[], options?: ProcessOptions): Child
  /** Kills what still runs, and removes the folder and the database. */
  close(): Promise<void>
}

export async function createTemplate(postgresUrl: string): Promise<Database> {
  return createMigratedDatabase(postgresUrl, await buildPlugin())
}

export async function createApp(app: AppOptions): Promise<App> {
  const pluginDir = await buildPlugin({ full: app.dashboard })
  const database = app.template
    ? await createDatabase(app.postgresUrl, { template: app.template })
    : await createMigratedDatabase(app.postgresUrl, pluginDir)
  const apiKey = await apiKeyOf(database.url)

  const project = createProject(pluginDir)
  addSources(project.dir, app)
  const journalDir = path.join(project.dir, ".journal")

  const envFor = (given: ProcessOptions = {}): NodeJS.ProcessEnv => ({
    DATABASE_URL: given.databaseUrl ?? database.url,
    MEDUSA_WORKER_MODE: given.workerMode ?? "shared",
    HOST_PLUGIN_OPTIONS: JSON.stringify({ journalDir, flushMode: "buffered", ...given.options }),
    HOST_CONFIG: JSON.stringify(given.config ?? {}),
    HOST_DASHBOARD: String(app.dashboard ?? false),
    ...given.env,
  })
  if (app.dashboard) await installDashboard(project, envFor())

  const children: Child[] = []
  const cli: App["cli"] = (args, options) => {
    const child = project.medusa(args, envFor(options))
    children.push(child)
    return child
  }

  return {
    dir: project.dir,
    databaseUrl: database.url,
    journalDir,
    apiKey,
    admin: ADMIN,
    cli,
    async start({ command = "start", flags = [], ...options } = {}) {
      const port = await freePort()
      const args = [command, ...listenOn(port), ...flags]
      if (command === "develop") {
        args.push("--no-lint", "--no-types")
        options.env = { NODE_ENV: "development", ...options.env }
      }
      return whenListening(cli(args, options), port, apiKey)
    },
    async exec(script, { args = [], ...options } = {}) {
      const child = cli(["exec", script, ...args], options)
      return { ...(await child.exited), logs: child.logs() }
    },
    migrate: (options) => migrate(project, envFor(options)),
    async close() {
      await Promise.all(children.map((child) => child.stop("SIGKILL")))
      project.remove()
      await database.drop()
    },
  }
}

function addSources(dir: string, { sources = [], files = {} }: AppOptions): void {
  for (const source of sources) fs.cpSync(source, path.join(dir, "src"), { recursive: true })
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true })
    fs.writeFileSync(path.join(dir, name), text)
  }
}
