import path from "node:path"

export const ROOT = path.resolve(__dirname, "../..")

export const NODE_MODULES = path.join(ROOT, "node_modules")

/** Builds and database dumps of this checkout. Safe to delete. */
export const CACHE_DIR = path.join(ROOT, ".cache")
