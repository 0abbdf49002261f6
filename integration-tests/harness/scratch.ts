import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { onExit } from "./on-exit"

/** A new temporary folder, by its real path. It is removed at exit at the latest. */
export function createScratch(purpose: string): { dir: string; remove(): void } {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), `medusa-usage-${purpose}-`)))
  const remove = (): void => {
    cancelCleanup()
    fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 })
  }
  const cancelCleanup = onExit(remove)
  return { dir, remove }
}
