import { execFileSync } from "node:child_process"
import fs from "node:fs"
import { BUILD_STAMP, sourceHash } from "../integration-tests/harness/host/plugin"
import { ROOT } from "../integration-tests/harness/paths"

function node(...args: string[]): void {
  const env = { ...process.env, MEDUSA_DISABLE_TELEMETRY: "true" }
  execFileSync(process.execPath, args, { cwd: ROOT, env, stdio: "inherit" })
}

const hash = sourceHash()
fs.rmSync(BUILD_STAMP, { force: true })

node(require.resolve("@medusajs/cli/cli.js"), "plugin:build")

node("--import", "tsx", "scripts/write-openapi.ts")

// Lets the test hosts install this very build while the source stays the same.
fs.writeFileSync(BUILD_STAMP, hash)
