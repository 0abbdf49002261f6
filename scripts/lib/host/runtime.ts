import fs from "node:fs"
import path from "node:path"
import { cached, sharedCacheDir, withLock } from "../cache"
import { run } from "../child"
import { installFromConda } from "../conda"
import { CACHE_DIR, ROOT } from "../paths"

/** `2.21` is the checkout's own Medusa on the running Node; `2.23` is installed with Node 24 on first use. */
export type MedusaLine = "2.21" | "2.23"

export interface Runtime {
  version: string
  node: string
  cli: string
  /** Applications made in here find the runtime's packages by looking upwards. */
  appsDir: string
}

const NEWEST_MEDUSA = "2.23.1"
const CLI = "node_modules/@medusajs/cli/cli.js"

const manifest = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"))

export async function getRuntime(line: MedusaLine = "2.21"): Promise<Runtime> {
  if (line === "2.23") return installNewest()
  return {
    version: manifest.devDependencies["@medusajs/medusa"],
    node: process.execPath,
    cli: path.join(ROOT, CLI),
    appsDir: path.join(CACHE_DIR, "apps"),
  }
}

/** The folder of Node 24 and its npm. */
export function installNode24(): Promise<string> {
  return installFromConda("nodejs=24")
}

async function installNewest(): Promise<Runtime> {
  const bin = await installNode24()
  const env = { ...process.env, PATH: `${bin}${path.delimiter}${process.env.PATH}` }
  const install = (cwd: string, specs: string[]) => {
    console.error(`Installing ${specs.join(" ")}`)
    const flags = ["--prefix", cwd, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"]
    return run(path.join(bin, "npm"), ["install", ...flags, ...specs], { cwd, env })
  }

  const home = await cached(path.join(sharedCacheDir(), `medusa-${NEWEST_MEDUSA}`), (dir) => {
    const medusa = ["medusa", "framework", "cli", "admin-sdk"].map(
      (name) => `@medusajs/${name}@${NEWEST_MEDUSA}`,
    )
    const compilers = ["@swc/core", "ts-node", "typescript"].map(
      (name) => `${name}@${manifest.devDependencies[name]}`,
    )
    return install(dir, [...medusa, ...compilers])
  })

  // The plugin is copied into each application, so its own dependencies have to be here.
  await withLock(`${home}.lock`, async () => {
    const { dependencies } = JSON.parse(fs.readFileSync(path.join(home, "package.json"), "utf8"))
    const missing = Object.entries(manifest.dependencies).filter(([name]) => !(name in dependencies))
    if (missing.length)
      await install(
        home,
        missing.map(([name, range]) => `${name}@${range}`),
      )
  })

  return {
    version: NEWEST_MEDUSA,
    node: path.join(bin, "node"),
    cli: path.join(home, CLI),
    appsDir: path.join(home, "apps"),
  }
}
