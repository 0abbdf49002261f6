import { globSync, readFileSync } from "node:fs"
import path from "node:path"
import { expect, it } from "vitest"
import { ROOT } from "../harness/paths"

const MODULE = path.join(ROOT, "src/modules/usage")
/** Every feature may look up the id or the name of a subject or a meter. */
const DICTIONARIES = ["usage_subject", "usage_meter"]
/** A move copies events into the log as they are. */
const BORROWERS = { usage_log: "log/external", usage_metadata: "log/external" } as Record<string, string>

const schema = readFileSync(path.join(ROOT, "docs/schema.sql"), "utf8")
const tables = [...schema.matchAll(/create (?:unlogged )?table (?:\w+\.)?(usage_\w+)/gi)].map(
  ([, name]) => name,
)
const sources = globSync("**/*.ts", {
  cwd: MODULE,
  exclude: ["migrations/**", "models/**", "**/*.test.ts"],
}).map((file) => ({
  folder: /^(log\/external|[^/]+)/.exec(file)![1],
  text: readFileSync(path.join(MODULE, file), "utf8"),
}))

it("queries each table from one folder only", () => {
  expect(tables).toContain("usage_period")
  const shared = tables.flatMap((table) => {
    const use = new RegExp(`\\b(from|join|into|update) ${table}\\b`)
    const folders = new Set(sources.filter(({ text }) => use.test(text)).map(({ folder }) => folder))
    folders.delete(BORROWERS[table])
    return folders.size > 1 && !DICTIONARIES.includes(table) ? [`${table}: ${[...folders].join(", ")}`] : []
  })
  expect(shared).toEqual([])
})
