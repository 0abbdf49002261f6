import { defineConfig } from "vitest/config"

const POSTGRES = "integration-tests/support/postgres-setup.ts"
const HOST = "integration-tests/support/host-setup.ts"

function integration(name: string, folder: string, globalSetup: string, testTimeout: number) {
  const include = [`integration-tests/${folder}/**/*.test.ts`]
  // Hooks start servers, and on a cold cache they build and migrate too.
  return { extends: true as const, test: { name, include, globalSetup, testTimeout, hookTimeout: 600_000 } }
}

export default defineConfig({
  test: {
    pool: "forks",
    globals: true,
    maxWorkers: 2,
    env: { MEDUSA_DISABLE_TELEMETRY: "true" },
    projects: [
      { extends: true, test: { name: "unit", include: ["src/**/*.test.ts"], testTimeout: 90_000 } },
      integration("module", "module", POSTGRES, 60_000),
      integration("host", "host-tests", HOST, 180_000),
      integration("ui", "ui", "integration-tests/ui/support/setup.ts", 180_000),
      integration("clickhouse", "clickhouse", POSTGRES, 120_000),
      integration("data", "data", POSTGRES, 300_000),
    ],
  },
})
