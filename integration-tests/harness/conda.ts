import path from "node:path"
import { cached, isCached, sharedCacheDir } from "./cache"
import { findOnPath, run } from "./child"

const homeOf = (spec: string) => path.join(sharedCacheDir(), spec.replace("=", "-"))
const binOf = (spec: string) => path.join(homeOf(spec), "env/bin")

export function installedFromConda(spec: string): string | undefined {
  return isCached(homeOf(spec)) ? binOf(spec) : undefined
}

/** Installs a conda-forge package such as `nodejs=24` on first use, and returns its `bin` folder. */
export async function installFromConda(spec: string): Promise<string> {
  await cached(homeOf(spec), async (dir) => {
    if (!findOnPath("micromamba")) throw new Error(`Installing ${spec} needs micromamba on the PATH`)
    console.error(`Installing ${spec} from conda-forge`)
    const prefix = path.join(dir, "env")
    await run("micromamba", ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", spec])
  })
  return binOf(spec)
}
