import { type Definition, differing } from "./catalog"
import { dependsOn, type Sources } from "./sources"

export type Steps = { up: string; down: string }

/** The SQL that leads from one set of definitions to another and back, or null when nothing has changed. */
export function stepsBetween(before: Definition[], after: Definition[], sources: Sources): Steps | null {
  const dropped = namesToDrop(before, after)
  const changed = new Set([...differing(before, after), ...dropped])
  const { tableChanges, definitions } = sources
  if (changed.size === 0 && tableChanges.length === 0) return null

  const step = (from: Definition[], tables: string[], to: Definition[]): string => {
    const outgoing = from.filter(({ name }) => changed.has(name)).toReversed()
    const { gone = [], replaced = [] } = Object.groupBy(outgoing, ({ name }) =>
      dropped.has(name) ? "gone" : "replaced",
    )
    const triggersOf = (some: Definition[]): string[] => some.flatMap(({ dropTriggers }) => dropTriggers)
    return [
      "set local check_function_bodies = off;",
      [...triggersOf(gone), ...gone.map(({ kind, name }) => `drop ${kind} ${name};`)].join("\n"),
      ...tables,
      // Not before the tables change: a rollback relies on the triggers that refuse to truncate a ledger.
      triggersOf(replaced).join("\n"),
      ...to.filter(({ name }) => changed.has(name)).map(({ sql }) => sql),
      "set local check_function_bodies to default;",
    ]
      .filter(Boolean)
      .join("\n\n")
  }
  const asWritten = after.map((one) => ({
    ...one,
    sql: definitions
      .find(({ name }) => name === one.name)!
      .sql.replace(/^create function/m, "create or replace function"),
  }))
  const ups = tableChanges.map(({ up }) => up)
  const downs = tableChanges.map(({ down }) => down).toReversed()
  return { up: step(before, ups, asWritten), down: step(after, downs, before) }
}

/** A function is replaced in place where Postgres allows it, so that calls under way and its grants survive. */
function namesToDrop(before: Definition[], after: Definition[]): Set<string> {
  const shape = (side: Definition[], name: string): string | undefined =>
    side.find((one) => one.name === name)?.shape
  const all = [...before, ...after]
  const names = new Set(
    all.map(({ name }) => name).filter((name) => shape(before, name) !== shape(after, name)),
  )
  // A set's loop also visits what is added on the way, so this reaches the dependants of dependants.
  for (const name of names) for (const one of all) if (dependsOn(one, name)) names.add(one.name)
  return names
}

export function migrationFile(className: string, { up, down }: Steps): string {
  const literal = (sql: string): string => `\`\n${sql.replace(/\\|`|\$\{/g, "\\$&")}\n\``
  return `// Written by \`npm run sql\` from the .sql files beside each feature. Change those, and run it again.
import { Migration } from "@medusajs/framework/mikro-orm/migrations"

export class ${className} extends Migration {
  override up(): void {
    this.addSql(${literal(up)})
  }

  override down(): void {
    this.addSql(${literal(down)})
  }
}
`
}
