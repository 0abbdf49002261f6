import path from "node:path"
import { cached, isCached, sharedCacheDir } from "./cache"
import { findOnPath, run } from "./child"

const homeOf = (name: string) => path.join(sharedCacheDir(), name)
const binOf = (name: string) => path.join(homeOf(name), "env/bin")

export function installedFromConda(name: string): string | undefined {
  return isCached(homeOf(name)) ? binOf(name) : undefined
}

/** Installs a conda-forge package such as `postgresql` on first use, and returns its `bin` folder. */
export async function installFromConda(name: string): Promise<string> {
  await cached(homeOf(name), async (dir) => {
    if (!findOnPath("micromamba")) throw new Error(`Installing ${name} needs micromamba on the PATH`)
    console.error(`Installing ${name} from conda-forge`)
    const prefix = path.join(dir, "env")
    await run("micromamba", ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", name])
  })
  return binOf(name)
}
