import fs from "node:fs"
import path from "node:path"
import { cached, hashFiles, listFiles } from "../cache"
import { succeeded } from "../child"
import { CACHE_DIR } from "../paths"
import { MEDUSA_VERSION, type Project } from "./project"

const EXTENSIONS = ["node_modules/medusa-usage/.medusa/server/src/admin", "src/admin"]

/** Puts a built dashboard where `medusa start` serves it from. It is built again only when an extension changes. */
export async function installDashboard(project: Project, env: NodeJS.ProcessEnv): Promise<void> {
  const files = EXTENSIONS.flatMap((folder) => listFiles(path.join(project.dir, folder)))
  const name = `${MEDUSA_VERSION}-${hashFiles(project.dir, files)}`

  const built = await cached(path.join(CACHE_DIR, "dashboard", name), async (dir) => {
    // The bundler resolves a plugin from its own real path to find its Tailwind classes, and skips it in silence.
    const NODE_PATH = path.join(project.dir, "node_modules")
    await succeeded(
      project.medusa(["build", "--admin-only", "--no-lint"], { ...env, NODE_PATH }),
      "medusa build",
    )
    fs.cpSync(path.join(project.dir, ".medusa/admin"), dir, { recursive: true })
  })
  fs.cpSync(built, path.join(project.dir, "public/admin"), { recursive: true })
}
