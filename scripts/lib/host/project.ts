import fs from "node:fs"
import path from "node:path"
import { type Child, HOST_LOGS, startChild } from "../child"
import { ROOT } from "../paths"
import { createScratch } from "../scratch"
import type { Runtime } from "./runtime"

export const FIXTURE_DIR = path.join(ROOT, "integration-tests/host")

/** The files of a Medusa application, with no database yet. */
export interface Project {
  dir: string
  /** Runs the Medusa CLI under Node directly, so that the pid is Medusa's own. */
  medusa(args: string[], env: NodeJS.ProcessEnv): Child
  remove(): void
}

export function createProject(runtime: Runtime, pluginDir?: string): Project {
  // Not under .cache: `medusa develop` watches nothing whose path has a folder that starts with a dot.
  const { dir: parent, remove } = createScratch("app")

  // One level up, so that the application's own node_modules can hold the plugin alone.
  fs.symlinkSync(runtime.nodeModules, path.join(parent, "node_modules"))
  const dir = path.join(parent, "shop")
  fs.cpSync(FIXTURE_DIR, dir, { recursive: true })
  if (pluginDir) {
    const installed = path.join(dir, "node_modules/medusa-usage")
    fs.cpSync(pluginDir, installed, { recursive: true })
    if (runtime.pluginNodeModules)
      fs.symlinkSync(runtime.pluginNodeModules, path.join(installed, "node_modules"))
  }

  return {
    dir,
    medusa: (args, env) =>
      startChild(runtime.node, [path.join(runtime.nodeModules, "@medusajs/cli/cli.js"), ...args], {
        cwd: dir,
        echo: HOST_LOGS,
        env: { ...process.env, NODE_ENV: "production", MEDUSA_DISABLE_TELEMETRY: "true", ...env },
      }),
    remove,
  }
}
