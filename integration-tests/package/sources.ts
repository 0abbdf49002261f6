import fs from "node:fs"
import path from "node:path"
import { pathToFileURL } from "node:url"
import { run } from "../harness/child"
import { ROOT } from "../harness/paths"
import { scratchDir } from "./folder"

let packed: Promise<string> | undefined

/** The file that `npm publish` would upload, made once a run. */
export function tarball(): Promise<string> {
  return (packed ??= pack())
}

async function pack(): Promise<string> {
  const dir = scratchDir()
  console.log("  npm pack")
  await run("npm", ["pack", "--pack-destination", dir], { cwd: ROOT })
  return path.join(dir, fs.readdirSync(dir)[0])
}

/** The last commit: unlike the tarball, it has none of the working tree's changes. */
export async function gitUrl(): Promise<string> {
  const commit = await run("git", ["rev-parse", "HEAD"], { cwd: ROOT })
  return `git+${pathToFileURL(ROOT)}#${commit.trim()}`
}
