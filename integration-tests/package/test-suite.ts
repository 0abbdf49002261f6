import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { MEDUSA_VERSION } from "../harness/host/project"
import { ROOT } from "../harness/paths"
import { SUITES, SUITES_DIR, testUtilsEnv } from "../support/test-utils"
import { NPM_INSTALL, NPX } from "./folder"
import type { Shop } from "./shop"

const JEST_CONFIG = {
  transform: { "\\.ts$": ["@swc/jest", { jsc: { parser: { syntax: "typescript", decorators: true } } }] },
  modulePathIgnorePatterns: ["<rootDir>/.medusa/"],
  testTimeout: 600_000,
}

/** Medusa's starter tests with Jest, whose sandbox has its own `Object`, `Date` and `Error`. */
export async function runHostSuite(shop: Shop, postgresUrl: string): Promise<void> {
  const packages = [`@medusajs/test-utils@${MEDUSA_VERSION}`, "jest", "@swc/jest"]
  await shop.run([...NPM_INSTALL, "--save-dev", ...packages])
  fs.cpSync(SUITES_DIR, path.join(shop.dir, "integration-tests"), { recursive: true })
  shop.write("jest.config.json", JSON.stringify(JEST_CONFIG))

  const page = fs.readFileSync(path.join(ROOT, "docs/guides/testing.md"), "utf8")
  shop.write("integration-tests/docs.spec.ts", /```ts\n(import .*?)```/s.exec(page)![1])

  for (const [suite, settings] of Object.entries({ ...SUITES, "docs.spec.ts": SUITES["teardown.spec.ts"] })) {
    const env = { ...testUtilsEnv(postgresUrl), ...settings, NODE_OPTIONS: "--experimental-vm-modules" }
    assert.doesNotMatch(await shop.run([...NPX, "jest", "--runInBand", suite], env), /Jest did not exit/)
  }
}
