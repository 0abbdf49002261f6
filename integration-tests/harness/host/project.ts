import fs from "node:fs"
import path from "node:path"
import { type Child, HOST_LOGS, startChild } from "../child"
import { NODE_MODULES, ROOT } from "../paths"
import { createScratch } from "../scratch"

/** The release of Medusa that the test shops run. */
export const MEDUSA_VERSION: string = JSON.parse(
  fs.readFileSync(path.join(NODE_MODULES, "@medusajs/medusa/package.json"), "utf8"),
).version

export const FIXTURE_DIR = path.join(ROOT, "integration-tests/host")

/** The files of a Medusa application, with no database yet. */
export interface Project {
  dir: string
  /** Runs the Medusa CLI under Node directly, so that the pid is Medusa's own. */
  medusa(args: string[], env: NodeJS.ProcessEnv): Child
  remove(): void
}

export function createProject(pluginDir?: string): Project {
  // Not under .cache: `medusa develop` watches nothing whose path has a folder that starts with a dot.
  const { dir: parent, remove } = createScratch("app")

  // One level up, so that the application's own node_modules can hold the plugin alone.
  fs.symlinkSync(NODE_MODULES, path.join(parent, "node_modules"))
  const dir = path.join(parent, "shop")
  fs.cpSync(FIXTURE_DIR, dir, { recursive: true })
  if (pluginDir) fs.cpSync(pluginDir, path.join(dir, "node_modules/medusa-usage"), { recursive: true })

  return {
    dir,
    medusa: (args, env) =>
      startChild(process.execPath, [path.join(NODE_MODULES, "@medusajs/cli/cli.js"), ...args], {
        cwd: dir,
        echo: HOST_LOGS,
        env: { ...process.env, NODE_ENV: "production", MEDUSA_DISABLE_TELEMETRY: "true", ...env },
      }),
    remove,
  }
}
