import fs from "node:fs"
import path from "node:path"
import { ROOT } from "../harness/paths"

/** Reference data that is kept outside the repository: real traces and published vectors. */
export const DATA_DIR = path.resolve(ROOT, process.env.USAGE_DATA_DIR ?? "../shared/data")

/** For `describe.skipIf(!hasData)`. */
export const hasData = fs.existsSync(DATA_DIR)

export function dataPath(...parts: string[]): string {
  return path.join(DATA_DIR, ...parts)
}
