import assert from "node:assert/strict"
import { once } from "node:events"
import fs from "node:fs"
import { createServer } from "node:http"
import path from "node:path"
import { text } from "node:stream/consumers"
import ts from "typescript"
import { freePort, LOOPBACK } from "../harness/free-port"
import { sampleEvidence } from "../support/sample-evidence"
import { createFolder, type Folder, NPM_INSTALL, NPX } from "./folder"
import { checkTypes } from "./types"

const EVENT = { meter: "sms", subject: "cus_01", quantity: 1, idempotencyKey: "req_1" }
const IMPORTS = {
  "gateway.mjs": 'import { UsageClient } from "medusa-usage/client"',
  "gateway.cjs": 'const { UsageClient } = require("medusa-usage/client")',
}

/** What a gateway, or a customer who checks a bill, does in a folder with no Medusa. */
export async function checkStandalone(tarball: string): Promise<void> {
  const folder = createFolder()
  folder.write("package.json", "{}")
  await folder.run([...NPM_INSTALL, tarball])
  for (const scope of ["@medusajs", "@clickhouse"]) {
    assert(!fs.existsSync(path.join(folder.dir, "node_modules", scope)), `${scope} was installed`)
  }

  const lines = sampleEvidence().map((record) => `${JSON.stringify(record)}\n`)
  folder.write("evidence.ndjson", lines.join(""))
  assert.match(await folder.run([...NPX, "medusa-usage", "verify", "evidence.ndjson", "--json"]), /"ok":true/)

  await checkClient(folder)

  const compilerOptions = { strict: true, esModuleInterop: true, target: "ES2022", module: "Node16" }
  folder.write("tsconfig.json", JSON.stringify({ compilerOptions }))
  checkTypes(folder, ["client"])
  checkTypes(folder, ["client"], {
    module: ts.ModuleKind.CommonJS,
    moduleResolution: ts.ModuleResolutionKind.Node10,
  })
}

async function checkClient(folder: Folder): Promise<void> {
  const received: { events: (typeof EVENT)[] }[] = []
  await using server = createServer(async (request, response) => {
    received.push(JSON.parse(await text(request)))
    response.setHeader("content-type", "application/json").end('{"written":1}')
  })
  const port = await freePort()
  await once(server.listen(port, LOOPBACK), "listening")
  for (const [name, importLine] of Object.entries(IMPORTS)) {
    const client = `new UsageClient({ url: "http://${LOOPBACK}:${port}", apiKey: "sk_test" })`
    folder.write(name, `${importLine}\n${client}.send(${JSON.stringify(EVENT)}).then(console.log)`)
    assert.match(await folder.run(["node", name]), /written: 1/)
    assert.equal(received.pop()?.events[0].idempotencyKey, EVENT.idempotencyKey)
  }
}
