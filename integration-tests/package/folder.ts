import fs from "node:fs"
import path from "node:path"
import { type Child, HOST_LOGS, startChild, succeeded } from "../harness/child"
import { ROOT } from "../harness/paths"
import { createScratch } from "../harness/scratch"

/** A folder outside the checkout, whose commands can reach nothing in it. It is removed at exit. */
export interface Folder {
  dir: string
  write(name: string, text: string): void
  start(command: string[], env?: NodeJS.ProcessEnv, subfolder?: string): Child
  run(command: string[], env?: NodeJS.ProcessEnv): Promise<string>
}

/** Without `--no`, a missing command would be fetched from the registry. */
export const NPX = ["npx", "--no", "--"]
export const NPM_INSTALL = ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline"]

export const scratchDir = (): string => createScratch("package").dir

export function createFolder(): Folder {
  const dir = scratchDir()
  // `npm run` puts the checkout in PATH and in several variables of its own.
  const outside = Object.entries(process.env).filter(
    ([name, value]) => !name.startsWith("npm_package_") && !value?.includes(ROOT),
  )
  const folders = process.env.PATH!.split(path.delimiter).filter((folder) => !folder.startsWith(ROOT))
  const baseEnv = {
    ...Object.fromEntries(outside),
    PATH: folders.join(path.delimiter),
    NODE_ENV: undefined,
    NODE_PATH: undefined,
    MEDUSA_DISABLE_TELEMETRY: "true",
  }
  const start: Folder["start"] = ([program, ...args], env, subfolder = "") =>
    startChild(program, args, {
      cwd: path.join(dir, subfolder),
      env: { ...baseEnv, ...env },
      echo: HOST_LOGS,
    })

  return {
    dir,
    write: (name, text) => fs.writeFileSync(path.join(dir, name), text),
    start,
    run(command, env) {
      console.log(`  ${command.join(" ")}`)
      return succeeded(start(command, env), command.join(" "))
    },
  }
}
