import assert from "node:assert/strict"
import fs from "node:fs"
import { isBuiltin } from "node:module"
import path from "node:path"
import ts from "typescript"
import { listFiles } from "../harness/cache"
import { run } from "../harness/child"
import { ROOT } from "../harness/paths"
import { scratchDir } from "./folder"

const WANTED = [
  /^(package\.json|README\.md|LICENSE)$/,
  /^\.medusa\/server\/openapi\.json$/,
  /^\.medusa\/server\/src\/.*\.(js|mjs|d\.ts)$/,
]
const TEST = /\.(test|spec)\.|__tests__|fixtures/

const packageOf = (request: string) => request.split("/", request.startsWith("@") ? 2 : 1).join("/")

/** The tarball holds the build alone, and its manifest lists exactly the packages that the build imports. */
export async function checkContents(tarball: string): Promise<void> {
  const dir = scratchDir()
  await run("tar", ["-xzf", tarball, "-C", dir, "--strip-components=1"])
  const read = (name: string) => fs.readFileSync(path.join(dir, name), "utf8")
  const names = listFiles(dir).map((file) => path.relative(dir, file))
  console.log(`  ${names.length} files, ${Math.round(fs.statSync(tarball).size / 1024)} KiB packed`)

  const needless = names.filter((name) => TEST.test(name) || !WANTED.some((wanted) => wanted.test(name)))
  assert.deepEqual({ needless }, { needless: [] })

  const { dependencies, peerDependencies, exports, bin } = JSON.parse(read("package.json"))
  const missing = Object.values<string | Record<string, string>>({ ...exports, ...bin })
    .flatMap((target) => (typeof target === "string" ? target : Object.values(target)))
    .filter((target) => !target.includes("*") && !names.includes(path.normalize(target)))
  assert.deepEqual({ missing }, { missing: [] })

  const declared = Object.keys({ ...dependencies, ...peerDependencies })
  const imported = new Set<string>()
  for (const name of names.filter((name) => /\.(m?js|ts)$/.test(name))) {
    for (const { fileName: request } of ts.preProcessFile(read(name), true, true).importedFiles) {
      if (request.startsWith(".") || isBuiltin(request)) continue
      const types = `@types/${packageOf(request)}`
      imported.add(name.endsWith(".d.ts") && declared.includes(types) ? types : packageOf(request))
    }
  }
  const undeclared = [...imported].filter((name) => !declared.includes(name))
  // Yarn installs no peers by itself, so we list those that our dependencies need.
  const theirPeers = peersOf((name) => name in dependencies)
  const unused = declared.filter(
    (name) => !imported.has(name) && !(name in dependencies && theirPeers.includes(name)),
  )
  assert.deepEqual({ undeclared, unused }, { undeclared: [], unused: [] })

  // At a host's top level, another version of such a package pushes Medusa's own out, and `db:migrate` fails.
  const medusaPeers = peersOf((name) => name.startsWith("@medusajs/"))
  const contested = Object.keys(dependencies).filter((name) => medusaPeers.includes(name))
  assert.deepEqual({ contested }, { contested: [] })
}

function peersOf(isWanted: (name: string) => boolean): string[] {
  const { packages } = JSON.parse(fs.readFileSync(path.join(ROOT, "package-lock.json"), "utf8"))
  return Object.keys(packages)
    .filter((location) => isWanted(location.split("node_modules/").at(-1)!))
    .flatMap((location) => Object.keys(packages[location].peerDependencies ?? {}))
}
