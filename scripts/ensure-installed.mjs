// Plain JavaScript with no dependency: it runs on a fresh clone, before anything is installed.
import { spawnSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { fileURLToPath } from "node:url"

const root = fileURLToPath(new URL("..", import.meta.url))
const readJson = (...parts) => JSON.parse(fs.readFileSync(path.join(root, ...parts), "utf8"))

const { dependencies, devDependencies } = readJson("package.json")
const missing = Object.keys({ ...dependencies, ...devDependencies }).some(
  (name) => !fs.existsSync(path.join(root, "node_modules", name, "package.json")),
)

if (missing) {
  console.error("Installing dependencies, which takes a minute or two")
  const command = fs.existsSync(path.join(root, "node_modules")) ? "install" : "ci"
  const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
  process.exit(spawnSync("npm", [command, ...flags], { cwd: root, stdio: "inherit" }).status ?? 1)
}
