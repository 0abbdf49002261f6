import { existsSync, readFileSync, realpathSync } from "node:fs"
import { dirname } from "node:path"

/** What a process can see of where it runs. `mounts` is the text of Linux's /proc/self/mountinfo. */
export type Machine = { env: NodeJS.ProcessEnv; mounts: string; hasContainerFile: boolean }

const MOUNTS = "/proc/self/mountinfo"
const CONTAINER_FILES = ["/.dockerenv", "/run/.containerenv"]
/** Set by Podman, Kubernetes, ECS, Cloud Run and Fly.io, whose root folder may be on an ordinary file system. */
const CONTAINER_VARIABLES = [
  "container",
  "KUBERNETES_SERVICE_HOST",
  "ECS_CONTAINER_METADATA_URI_V4",
  "K_SERVICE",
  "FLY_MACHINE_ID",
]

export function thisMachine(): Machine {
  return {
    env: process.env,
    mounts: existsSync(MOUNTS) ? readFileSync(MOUNTS, "utf8") : "",
    hasContainerFile: CONTAINER_FILES.some((file) => existsSync(file)),
  }
}

/** Why files in `directory` would go with this process's container or machine, or null if they would stay. */
export function whyDiskIsTemporary(directory: string, machine = thisMachine()): string | null {
  const { env, mounts, hasContainerFile } = machine
  if (env.EXECUTION_CONTEXT === "medusa-cloud") return "Medusa Cloud keeps no files"
  if (env.DYNO) return "Heroku keeps no files"
  const mount = mountOf(realPathOfNearest(directory), mounts)
  if (!mount) return null
  if (/^(tmpfs|ramfs)$/.test(mount.type)) return `the journal's folder is in memory (${mount.type})`
  if (mount.root.includes("kubernetes.io~empty-dir"))
    return "the journal's folder goes with its pod (emptyDir)"
  const inContainer = hasContainerFile || CONTAINER_VARIABLES.some((name) => env[name])
  const isOwnLayer = /overlay|aufs/.test(mount.type) || (inContainer && mount.point === "/")
  return isOwnLayer ? "the journal's folder is on the container's own layer" : null
}

/** The folder is created only with its first file. */
function realPathOfNearest(path: string): string {
  return existsSync(path) || path === dirname(path) ? realpathSync(path) : realPathOfNearest(dirname(path))
}

type Mount = { root: string; point: string; type: string }

/** The deepest mount over `path`. Of two on one folder, the later hides the earlier. */
function mountOf(path: string, mounts: string): Mount | undefined {
  return mounts
    .split("\n")
    .filter(Boolean)
    .map(parseMount)
    .filter(({ point }) => point === "/" || `${path}/`.startsWith(`${point}/`))
    .toSorted((left, right) => left.point.length - right.point.length)
    .at(-1)
}

function parseMount(line: string): Mount {
  const fields = line.split(" ")
  // The kernel writes a space in a path as \040.
  const point = fields[4].replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(parseInt(octal, 8)))
  return { root: fields[3], point, type: fields[fields.indexOf("-") + 1] }
}
