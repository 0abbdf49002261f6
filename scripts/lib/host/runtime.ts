import { hash } from "node:crypto"
import fs from "node:fs"
import path from "node:path"
import { cached, sharedCacheDir } from "../cache"
import { run } from "../child"
import { installFromConda } from "../conda"
import { ROOT } from "../paths"

/** `2.21` is the checkout's own Medusa on the running Node; `2.23` is installed with Node 24 on first use. */
export type MedusaLine = "2.21" | "2.23"

export interface Runtime {
  version: string
  node: string
  nodeModules: string
  /** The plugin's dependencies, where `nodeModules` lacks them. */
  pluginNodeModules?: string
}

const NEWEST_MEDUSA = "2.23.1"
const MEDUSA_PACKAGES = ["medusa", "framework", "cli", "admin-sdk"]
const COMPILERS = ["@swc/core", "ts-node", "typescript"]

const manifest = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"))

export async function getRuntime(line: MedusaLine = "2.21"): Promise<Runtime> {
  if (line === "2.23") return installNewest()
  return {
    version: manifest.devDependencies["@medusajs/medusa"],
    node: process.execPath,
    nodeModules: path.join(ROOT, "node_modules"),
  }
}

async function installNewest(): Promise<Runtime> {
  const bin = await installFromConda("nodejs=24")
  const env = { ...process.env, PATH: `${bin}${path.delimiter}${process.env.PATH}` }
  const install = (cwd: string, args: string[]) => {
    const flags = ["--prefix", cwd, "--ignore-scripts", "--no-audit", "--no-fund"]
    return run(path.join(bin, "npm"), ["install", ...flags, ...args], { cwd, env })
  }

  const home = await cached(path.join(sharedCacheDir(), `medusa-${NEWEST_MEDUSA}`), (dir) => {
    console.error(`Installing Medusa ${NEWEST_MEDUSA}`)
    const medusa = MEDUSA_PACKAGES.map((name) => `@medusajs/${name}@${NEWEST_MEDUSA}`)
    const compilers = COMPILERS.map((name) => `${name}@${manifest.devDependencies[name]}`)
    return install(dir, [...medusa, ...compilers])
  })

  // Apart from Medusa's own, as npm would nest them: the plugin's versions must not displace the host's.
  const specs = Object.entries(manifest.dependencies).map(([name, range]) => `${name}@${range}`)
  const name = `plugin-${hash("sha256", specs.join()).slice(0, 12)}`
  const pluginHome = await cached(path.join(home, name), (dir) =>
    install(dir, ["--legacy-peer-deps", ...specs]),
  )

  return {
    version: NEWEST_MEDUSA,
    node: path.join(bin, "node"),
    nodeModules: path.join(home, "node_modules"),
    pluginNodeModules: path.join(pluginHome, "node_modules"),
  }
}
