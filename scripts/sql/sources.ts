import { globSync, readFileSync } from "node:fs"
import path from "node:path"
import { ROOT } from "../../integration-tests/harness/paths"

const MODULE = path.join(ROOT, "src/modules/usage")

/** A function with its triggers, a view or a type. `sql` creates it. */
export type Source = { name: string; sql: string }

export type TableChange = { file: string; up: string; down: string }

export type Sources = { definitions: Source[]; tableChanges: TableChange[] }

export function readSources(folder: string = MODULE): Sources {
  const read = (pattern: string): { file: string; sql: string }[] =>
    globSync(pattern, { cwd: folder })
      .sort((a, b) => path.basename(a).localeCompare(path.basename(b), "en") || a.localeCompare(b, "en"))
      .map((file) => ({ file, sql: readSql(folder, file) }))
  return {
    definitions: read("**/sql/*.sql").map(toDefinition),
    tableChanges: read("**/sql/tables/*.sql").map(toTableChange),
  }
}

function readSql(folder: string, file: string): string {
  const sql = readFileSync(path.join(folder, file), "utf8").trim()
  if (sql.includes("?")) {
    throw new Error(`${file} has a "?", which knex takes for a parameter. Use jsonb_exists() or {0,1}.`)
  }
  return sql
}

function toDefinition({ file, sql }: { file: string; sql: string }): Source {
  const name = path.basename(file, ".sql")
  const created = [...sql.matchAll(/^create (?:function|view|type) (\w+)/gm)].map((match) => match[1])
  if (created.join() !== name) {
    throw new Error(`${file} must have one "create function", "create view" or "create type", named ${name}.`)
  }
  return { name, sql }
}

function toTableChange({ file, sql }: { file: string; sql: string }): TableChange {
  const [up, down] = sql.split(/^-- down$/m).map((part) => part.trim())
  if (!down) throw new Error(`${file} needs a line "-- down", followed by the SQL that undoes it.`)
  return { file, up, down }
}

/** Puts each definition after those that it names. Function bodies do not count: they are resolved when they run. */
export function inDependencyOrder<Item extends Source>(items: Item[]): Item[] {
  const ordered = new Set<Item>()
  const seen = new Set<Item>()
  const visit = (item: Item): void => {
    if (seen.has(item)) return
    seen.add(item)
    items.filter(({ name }) => dependsOn(item, name)).forEach(visit)
    ordered.add(item)
  }
  items.forEach(visit)
  return [...ordered]
}

export function dependsOn({ sql }: Source, name: string): boolean {
  return new RegExp(`\\b${name}\\b`).test(sql.replace(/--.*|(\$\w*\$)[^]*?\1/g, ""))
}
