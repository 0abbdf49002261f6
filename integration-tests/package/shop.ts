import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { listFiles } from "../harness/cache"
import { FIXTURE_DIR, MEDUSA_VERSION } from "../harness/host/project"
import { ROOT } from "../harness/paths"
import { createFolder, type Folder, NPM_INSTALL, NPX } from "./folder"
import { checkTypes } from "./types"

export type Shop = Folder

export const BUILD_DIR = ".medusa/server"

const ENTRIES = ["modules/usage", "workflows", "middlewares", "client", "sink-conformance"]
const PNPM_INSTALL = ["npx", "--yes", "pnpm@latest", "install", "--prefer-offline"]
const PNPM_SETTINGS = {
  // Medusa itself needs these at the top level under pnpm.
  publicHoistPattern: ["*@medusajs/*", "@tanstack/react-query", "react-i18next", "react-router-dom"],
  // No package here needs its install script, and pnpm would stop to ask about each.
  strictDepBuilds: false,
}

/** A new application, installed with no lockfile and built for production. */
export async function installShop(plugin: string, manager: "npm" | "pnpm" = "npm"): Promise<Shop> {
  const shop = createFolder()
  fs.cpSync(FIXTURE_DIR, shop.dir, { recursive: true })
  fs.cpSync(path.join(__dirname, "shop"), shop.dir, { recursive: true })
  shop.write("package.json", JSON.stringify(manifestWith(plugin)))
  if (manager === "pnpm") shop.write("pnpm-workspace.yaml", JSON.stringify(PNPM_SETTINGS))
  await shop.run(manager === "pnpm" ? PNPM_INSTALL : NPM_INSTALL)

  await checkImports(shop)
  checkTypes(shop, ENTRIES.concat("providers/clickhouse"))
  await shop.run([...NPX, "medusa", "build"], { HOST_DASHBOARD: "true" })
  return shop
}

function manifestWith(plugin: string): object {
  const { devDependencies: ours } = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"))
  const core = ["admin-sdk", "cli", "framework", "medusa"].map((name) => [
    `@medusajs/${name}`,
    MEDUSA_VERSION,
  ])
  const tools = ["@swc/core", "@types/node", "react", "react-dom", "ts-node", "typescript"]
  return {
    name: "shop",
    private: true,
    dependencies: { ...Object.fromEntries(core), "medusa-usage": plugin },
    devDependencies: Object.fromEntries(tools.map((name) => [name, ours[name]])),
  }
}

async function checkImports(shop: Shop): Promise<void> {
  const script = `
    const assert = require("node:assert/strict")
    for (const entry of ${JSON.stringify([...ENTRIES, "openapi.json"])}) require("medusa-usage/" + entry)
    const fromPlugin = require("node:module").createRequire(require.resolve("medusa-usage/package.json"))
    assert.equal(fromPlugin.resolve("@medusajs/framework"), require.resolve("@medusajs/framework"))
    assert.throws(() => fromPlugin.resolve("@clickhouse/client"), { code: "MODULE_NOT_FOUND" })`
  shop.write("imports.cjs", script)
  // Jest 29, which many shops have, cannot require an ES module as Node can.
  await shop.run(["node", "--no-require-module", "imports.cjs"])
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
