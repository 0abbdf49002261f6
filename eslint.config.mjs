import js from "@eslint/js"
import medusa from "@medusajs/eslint-plugin"
import { defineConfig } from "eslint/config"
import typescript from "typescript-eslint"
import { importDirection } from "./scripts/lint/import-direction.mjs"

const SOURCE = "src/**/*.{ts,tsx}"
const TESTS = "**/*.test.{ts,tsx}"

// Medusa's preset hides the tests from every other rule too, so its list of ignored files is left out.
const medusaRules = medusa.configs.recommended.filter((config) => config.rules || config.plugins)

export default defineConfig(
  { ignores: ["**/.medusa", ".cache"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "@typescript-eslint/no-unused-vars": [
        "error",
        { argsIgnorePattern: "^_", ignoreRestSiblings: true, ignoreUsingDeclarations: true },
      ],
    },
  },
  {
    files: [TESTS],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "ExpressionStatement > CallExpression[callee.object.name='fc']",
          message: "Await this, or the test passes while its property fails.",
        },
      ],
    },
  },
  {
    files: ["**/*.{js,cjs,mjs}"],
    languageOptions: { globals: { console: "readonly", process: "readonly", URL: "readonly" } },
  },
  {
    files: [SOURCE],
    ignores: [TESTS],
    extends: [medusaRules],
    plugins: { usage: { rules: { "import-direction": importDirection } } },
    rules: {
      "usage/import-direction": "error",
      "@typescript-eslint/explicit-module-boundary-types": "error",
      // The service is a plain class on purpose: a ledger has no generated methods and no injected manager.
      "@medusajs/use-inject-manager-on-public-methods": "off",
      "@medusajs/medusa-context-on-context-param": "off",
      // It misses named exports, and takes the files that our loaders call for loaders themselves.
      "@medusajs/loader-must-be-exported-in-module-definition": "off",
      // Amounts here are whole minor units, unlike Medusa's prices.
      "@medusajs/prices-in-major-units": "off",
      // Schemas are built from those of core, which runs without Medusa, so all take zod from one place.
      "@medusajs/zod-import-source": "off",
      // Ingest and quota routes call the service directly, because a workflow run costs a query.
      "@medusajs/no-service-mutations-in-api-route": "off",
    },
  },
  {
    // These run where no Medusa is installed.
    files: ["src/{core,client,cli,providers/conformance}/**"],
    rules: { "@medusajs/use-medusa-error-not-generic-error": "off" },
  },
  {
    // A rejection that nobody handles would end the host's process.
    files: [SOURCE],
    ignores: [TESTS, "src/admin/**"],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: { "@typescript-eslint/no-floating-promises": "error" },
  },
)
