import path from "node:path"
import { LOOPBACK } from "../harness/free-port"

/** A host's own suites, written for any runner that has `describe` and `it` as globals. */
export const SUITES_DIR = path.resolve(__dirname, "../host-tests/fixtures/test-utils")

const BILLING = { currency: "usd", rates: [{ meter: "sms", unitAmount: 4 }] }

/** The settings of each suite: those of a lasting disk for one, and those of docs/guides/testing.md for the other. */
export const SUITES: Record<string, NodeJS.ProcessEnv> = {
  "restore.spec.ts": { HOST_PLUGIN_OPTIONS: JSON.stringify({ flushMode: "buffered" }) },
  "teardown.spec.ts": {
    PGOPTIONS: "-c medusa_usage.allow_truncate=on",
    HOST_PLUGIN_OPTIONS: JSON.stringify({
      flushMode: "immediate",
      journalDir: ".medusa-usage/test-journal",
      billing: { ...BILLING, closeDelayMs: 0, quotas: [{ meter: "calls", limit: 2 }] },
    }),
  },
}

/** `@medusajs/test-utils` takes the server in pieces, and insists on SSL unless it is called localhost. */
export function testUtilsEnv(postgresUrl: string): NodeJS.ProcessEnv {
  const { hostname, port, username, password } = new URL(postgresUrl)
  return {
    NODE_ENV: "test",
    LOG_LEVEL: "warn",
    MEDUSA_DISABLE_TELEMETRY: "true",
    DB_HOST: hostname === LOOPBACK ? "localhost" : hostname,
    DB_PORT: port || undefined,
    DB_USERNAME: decodeURIComponent(username),
    DB_PASSWORD: decodeURIComponent(password),
  }
}
