import fs from "node:fs"
import path from "node:path"
import { buildOpenApi } from "./openapi/document"
import { ROOT } from "../integration-tests/harness/paths"

async function main(): Promise<void> {
  const file = path.join(ROOT, ".medusa/server/openapi.json")
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, `${JSON.stringify(await buildOpenApi(), null, 2)}\n`)
}

void main()
