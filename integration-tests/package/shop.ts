import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { listFiles } from "../harness/cache"
import { FIXTURE_DIR } from "../harness/host/project"
import { ROOT } from "../harness/paths"
import { createFolder, type Folder, NPM_INSTALL, NPX } from "./folder"
import { checkTypes } from "./types"

export type ShopSpec = {
  medusa: string
  node: number
  react: string
  manager: "npm" | "pnpm"
  plugin: string
}
export type Shop = Folder & { spec: ShopSpec }

export const BUILD_DIR = ".medusa/server"

const ENTRIES = [
  "modules/usage",
  "workflows",
  "middlewares",
  "client",
  "sink-conformance",
  "providers/postgres",
]
const PNPM_INSTALL = ["npx", "--yes", "pnpm@10", "install", "--prefer-offline"]
// Medusa itself needs these at the top level under pnpm.
const PNPM_HOISTED = ["*@medusajs/*", "@tanstack/react-query", "react-i18next", "react-router-dom"]

/** A new application, installed with no lockfile and built for production. */
export async function installShop(spec: ShopSpec): Promise<Shop> {
  const shop = { ...(await createFolder(spec.node)), spec }
  fs.cpSync(FIXTURE_DIR, shop.dir, { recursive: true })
  fs.cpSync(path.join(__dirname, "shop"), shop.dir, { recursive: true })
  shop.write("package.json", JSON.stringify(manifestOf(spec)))
  if (spec.manager === "pnpm") {
    shop.write(".npmrc", PNPM_HOISTED.map((name) => `public-hoist-pattern[]=${name}\n`).join(""))
  }
  await shop.run(spec.manager === "pnpm" ? PNPM_INSTALL : NPM_INSTALL)

  await checkImports(shop)
  checkTypes(shop, ENTRIES.concat("providers/clickhouse"))
  await shop.run([...NPX, "medusa", "build"], { HOST_DASHBOARD: "true" })
  return shop
}

function manifestOf({ medusa, node, react, plugin }: ShopSpec): object {
  const { devDependencies: ours } = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"))
  const core = ["admin-sdk", "cli", "framework", "medusa"].map((name) => [`@medusajs/${name}`, medusa])
  const compilers = ["@swc/core", "ts-node", "typescript"].map((name) => [name, ours[name]])
  return {
    name: "shop",
    private: true,
    dependencies: { ...Object.fromEntries(core), "medusa-usage": plugin },
    devDependencies: {
      ...Object.fromEntries(compilers),
      "@types/node": `^${node}`,
      react,
      "react-dom": react,
    },
  }
}

async function checkImports(shop: Shop): Promise<void> {
  const script = `
    const assert = require("node:assert/strict")
    assert.equal(parseInt(process.versions.node), ${shop.spec.node})
    for (const entry of ${JSON.stringify([...ENTRIES, "openapi.json"])}) require("medusa-usage/" + entry)
    const fromPlugin = require("node:module").createRequire(require.resolve("medusa-usage/package.json"))
    assert.equal(fromPlugin.resolve("@medusajs/framework"), require.resolve("@medusajs/framework"))
    assert.throws(() => fromPlugin.resolve("@clickhouse/client"), { code: "MODULE_NOT_FOUND" })`
  shop.write("imports.cjs", script)
  await shop.run(["node", "imports.cjs"])
}

export function checkDashboard(shop: Shop): void {
  const scripts = listFiles(path.join(shop.dir, BUILD_DIR, "public/admin")).filter((file) =>
    file.endsWith(".js"),
  )
  assert(
    scripts.some((file) => fs.readFileSync(file, "utf8").includes("/admin/usage")),
    "The built dashboard has none of the plugin's pages",
  )
}
