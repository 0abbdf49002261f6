import fs from "node:fs"
import path from "node:path"
import { cached, hashFiles, listFiles, withLock } from "../cache"
import { run } from "../child"
import { CACHE_DIR, ROOT } from "../paths"

export const BUILD_STAMP = path.join(ROOT, ".medusa/source-hash")

// Tests, and the entry point that Medusa writes while it builds.
const NOT_SOURCE = /\.test\.tsx?$|__admin-extensions__/

export function sourceHash(): string {
  const sources = listFiles(path.join(ROOT, "src")).filter((file) => !NOT_SOURCE.test(file))
  return hashFiles(ROOT, [...sources, path.join(ROOT, "package.json"), path.join(ROOT, "tsconfig.json")])
}

/**
 * Returns a folder laid out as the published package. It holds the output of `npm run build` when that is current
 * or `full` asks for it. Otherwise the server code is only transpiled, which is ten times faster.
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
  const { default: ts } = await import("typescript")
  const { config } = ts.readConfigFile(path.join(ROOT, "tsconfig.json"), ts.sys.readFile)
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT)
  const compilerOptions = { ...options, module: ts.ModuleKind.CommonJS, inlineSourceMap: true }

  for (const fileName of fileNames.filter((name) => !name.endsWith(".d.ts"))) {
    const { outputText } = ts.transpileModule(fs.readFileSync(fileName, "utf8"), {
      fileName,
      compilerOptions,
    })
    const target = path.join(outDir, path.relative(ROOT, fileName)).replace(/\.ts$/, ".js")
    fs.mkdirSync(path.dirname(target), { recursive: true })
    fs.writeFileSync(target, outputText)
  }
}
