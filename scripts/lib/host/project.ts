import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { type Child, startChild } from "../child"
import { onExit } from "../on-exit"
import { ROOT } from "../paths"
import type { Runtime } from "./runtime"

export const FIXTURE_DIR = path.join(ROOT, "integration-tests/host")

/** The files of a Medusa application, with no database yet. */
export interface Project {
  dir: string
  /** Runs the Medusa CLI under Node directly, so that the pid is Medusa's own. */
  medusa(args: string[], env: NodeJS.ProcessEnv, echo?: boolean): Child
  remove(): void
}

export function createProject(runtime: Runtime, pluginDir?: string): Project {
  // Not under .cache: `medusa develop` watches nothing whose path has a folder that starts with a dot.
  const parent = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "medusa-usage-app-")))
  const removeDir = () => fs.rmSync(parent, { recursive: true, force: true, maxRetries: 3 })
  const cancelCleanup = onExit(removeDir)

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
    medusa: (args, env, echo = Boolean(process.env.HOST_LOGS)) =>
      startChild(runtime.node, [path.join(runtime.nodeModules, "@medusajs/cli/cli.js"), ...args], {
        cwd: dir,
        echo,
        env: { ...process.env, NODE_ENV: "production", MEDUSA_DISABLE_TELEMETRY: "true", ...env },
      }),
    remove() {
      cancelCleanup()
      removeDir()
    },
  }
}
