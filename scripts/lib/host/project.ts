import fs from "node:fs"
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
  fs.mkdirSync(runtime.appsDir, { recursive: true })
  const dir = fs.mkdtempSync(path.join(runtime.appsDir, "app-"))
  const removeDir = () => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 3 })
  const cancelCleanup = onExit(removeDir)

  fs.cpSync(FIXTURE_DIR, dir, { recursive: true })
  if (pluginDir) fs.cpSync(pluginDir, path.join(dir, "node_modules/medusa-usage"), { recursive: true })

  return {
    dir,
    medusa: (args, env, echo = Boolean(process.env.HOST_LOGS)) =>
      startChild(runtime.node, [runtime.cli, ...args], {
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
