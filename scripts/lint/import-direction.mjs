import { isBuiltin } from "node:module"
import path from "node:path"

const SRC = path.resolve(import.meta.dirname, "../../src")

/** What each folder of `src` may import of ours, besides itself. */
const MAY_IMPORT = {
  core: [],
  contracts: ["core"],
  providers: ["modules/usage/log", "contracts", "core"],
  modules: ["contracts", "core"],
  workflows: ["modules", "contracts", "core"],
  http: ["workflows", "modules", "contracts", "core"],
  api: ["http", "workflows", "modules", "contracts", "core"],
  jobs: ["workflows", "modules", "contracts", "core"],
  subscribers: ["workflows", "modules", "contracts", "core"],
  links: ["modules"],
  client: ["contracts", "core"],
  cli: ["client", "contracts", "core"],
  // Only what reaches none of Node's modules, since it is bundled for a browser.
  admin: [
    "core/calendar",
    "core/errors",
    "core/money",
    "core/quantities",
    "core/rating/charges",
    "core/rating/inputs",
    "core/rating/term-rules",
    "core/rating/terms",
    "core/rating/version-2",
  ],
}

const MODULE = "modules/usage/"

/** The module's parts, as docs/architecture.md draws them. Each may import only those before it. */
const MODULE_ORDER = [
  "options",
  "models",
  "database",
  "notices",
  "plans",
  "log",
  "context",
  "orders",
  "periods",
  "subscriptions",
  "ingest",
  "credits",
  "billing",
  "quotas",
  "producers",
  "reports",
  "erasure",
  "maintenance",
  "log/external",
  "loaders",
  "migrations",
  "service",
  "index",
]

const RUNS_WITHOUT_MEDUSA = ["core", "contracts", "client", "cli"]

const withinSrc = (file) => path.relative(SRC, file).replaceAll(path.sep, "/")
const isUnder = (target, folder) => `${target.replace(/\.[jt]s$/, "")}/`.startsWith(`${folder}/`)

function objectionWithinModule(file, target) {
  const [from, to] = [file, target].map((name) =>
    MODULE_ORDER.findLastIndex((part) => isUnder(name, MODULE + part)),
  )
  if (from < 0) return "Put this file in one of the module's folders, or add its folder to MODULE_ORDER."
  return to > from
    ? `${MODULE_ORDER[from]} may not import ${MODULE_ORDER[to]}, which is above it.`
    : undefined
}

function objection(file, request, typesOnly) {
  const [layer] = withinSrc(file).split("/")
  const allowed = MAY_IMPORT[layer]
  if (!allowed) return undefined

  if (!request.startsWith(".")) {
    if (isUnder(request, "medusa-usage")) return "Import our own files by a relative path."
    if (RUNS_WITHOUT_MEDUSA.includes(layer) && /^@(medusajs|mikro-orm)\//.test(request)) {
      return `${layer} runs without Medusa.`
    }
    if (layer === "core" && isBuiltin(request) && !/^(node:)?(crypto|buffer|util)$/.test(request)) {
      return "core does no I/O."
    }
    return undefined
  }

  const target = withinSrc(path.resolve(path.dirname(file), request))
  if (layer === "modules" && target.startsWith(MODULE)) return objectionWithinModule(withinSrc(file), target)
  if (target === "../package.json" || [layer, ...allowed].some((folder) => isUnder(target, folder)))
    return undefined
  if (layer === "admin") return typesOnly ? undefined : "admin runs in a browser: use `import type`."
  return `${layer} may import only from: ${[layer, ...allowed].join(", ")}.`
}

/** Judges the file that an import resolves to, which patterns on its text could not. */
export const importDirection = {
  meta: { type: "problem", schema: [] },
  create(context) {
    const check = ({ source, importKind, exportKind }) => {
      if (typeof source?.value !== "string") return
      const message = objection(context.filename, source.value, (importKind ?? exportKind) === "type")
      if (message) context.report({ node: source, message })
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
    }
  },
}
