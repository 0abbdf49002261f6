import fs from "node:fs"
import path from "node:path"
import { findOnPath, run } from "../child"
import { installedFromConda, installFromConda } from "../conda"

const DEBIAN_HOME = "/usr/lib/postgresql"
const CONDA_PACKAGE = "postgresql"

/** The folder that holds the server's programs, if they are installed. */
export function findPostgresBin(): string | undefined {
  const onPath = findOnPath("initdb")
  const folders = [onPath && path.dirname(fs.realpathSync(onPath)), ...debianFolders()]
  // Client-only packages ship some of the programs without the server.
  const found = folders.find((folder) => folder && fs.existsSync(path.join(folder, "postgres")))
  return found ?? installedFromConda(CONDA_PACKAGE)
}

export async function ensurePostgresBin(): Promise<string> {
  return findPostgresBin() ?? (await install())
}

function debianFolders(): string[] {
  const versions = fs.existsSync(DEBIAN_HOME) ? fs.readdirSync(DEBIAN_HOME) : []
  return versions.sort((a, b) => Number(b) - Number(a)).map((major) => path.join(DEBIAN_HOME, major, "bin"))
}

async function install(): Promise<string> {
  if (process.getuid?.() === 0 && findOnPath("apt-get")) {
    console.error("Installing PostgreSQL with apt-get")
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" }
    await run("apt-get", ["update"], { env })
    await run("apt-get", ["install", "-y", "--no-install-recommends", "postgresql"], { env })
    return debianFolders()[0]
  }
  if (findOnPath("micromamba")) return installFromConda(CONDA_PACKAGE)

  const command =
    process.platform === "darwin" ? "brew install postgresql" : "sudo apt-get install postgresql"
  throw new Error(`PostgreSQL is not installed. Run \`${command}\`, or set DATABASE_URL to a server.`)
}
