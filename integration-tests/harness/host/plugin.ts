import fs from "node:fs"
import path from "node:path"
import { cached, hashFiles, listFiles, withLock } from "../cache"
import { run } from "../child"
import { CACHE_DIR, ROOT } from "../paths"

export const BUILD_STAMP = path.join(ROOT, ".medusa/source-hash")

// Tests, and the entry point that Medusa writes while it builds.
const NOT_SOURCE = /\.test\.tsx?$|__admin-extensions__/

const sourceFiles = () => listFiles(path.join(ROOT, "src")).filter((file) => !NOT_SOURCE.test(file))

export function sourceHash(): string {
  return hashFiles(ROOT, [
    ...sourceFiles(),
    path.join(ROOT, "package.json"),
    path.join(ROOT, "tsconfig.json"),
  ])
}

/**
 * Returns a folder laid out as the published package. It holds the output of `npm run build` when that is current
 * or `full` asks for it. Otherwise the server code is only transpiled, which takes about a second.
 */
export async function buildPlugin({ full = false }: { full?: boolean } = {}): Promise<string> {
  const hash = sourceHash()
  const isBuilt = () => fs.existsSync(BUILD_STAMP) && fs.readFileSync(BUILD_STAMP, "utf8") === hash
  const kind = full || isBuilt() ? "full" : "server"

  return cached(path.join(CACHE_DIR, "plugin", `${kind}-${hash}`), async (dir) => {
    fs.copyFileSync(path.join(ROOT, "package.json"), path.join(dir, "package.json"))
    const outDir = path.join(dir, ".medusa/server")
    if (kind === "server") return transpile(outDir)

    await withLock(path.join(CACHE_DIR, "build.lock"), async () => {
      if (!isBuilt()) await run("npm", ["run", "build"], { cwd: ROOT })
      fs.cpSync(path.join(ROOT, ".medusa/server"), outDir, { recursive: true })
    })
  })
}

async function transpile(outDir: string): Promise<void> {
  const { transformFileSync } = await import("@swc/core")
  const admin = path.join(ROOT, "src/admin/")

  for (const file of sourceFiles().filter((name) => /(?<!\.d)\.ts$/.test(name) && !name.startsWith(admin))) {
    const { code } = transformFileSync(file, {
      jsc: { parser: { syntax: "typescript" }, target: "esnext" },
      // As `tsc` does for NodeNext, `import()` stays as it is written.
      module: { type: "commonjs", ignoreDynamic: true },
      sourceMaps: "inline",
    })
    const target = path.join(outDir, path.relative(ROOT, file)).replace(/\.ts$/, ".js")
    fs.mkdirSync(path.dirname(target), { recursive: true })
    fs.writeFileSync(target, code)
  }
}
