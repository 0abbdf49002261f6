import { defineConfig } from "@medusajs/framework/utils"

const { env } = process
const options = JSON.parse(env.HOST_PLUGIN_OPTIONS ?? "{}")
const { projectConfig, ...config } = JSON.parse(env.HOST_CONFIG ?? "{}")

export default defineConfig({
  projectConfig: {
    databaseUrl: env.DATABASE_URL,
    workerMode: env.MEDUSA_WORKER_MODE,
    http: { storeCors: "", adminCors: "", authCors: "", jwtSecret: "test-host", cookieSecret: "test-host" },
    // The dashboard is served over plain HTTP on loopback, where a secure cookie is never set.
    cookieOptions: { secure: false, sameSite: "lax" },
    ...projectConfig,
  },
  admin: { disable: env.HOST_DASHBOARD !== "true" },
  plugins: env.HOST_WITHOUT_PLUGIN ? [] : [{ resolve: "medusa-usage", options }],
  ...config,
})
