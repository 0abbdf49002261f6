import { eventFields } from "../../core/events/event"
import { PROPERTY_TYPES } from "./cells"
import type { PropertyType } from "./cells"

export type Field = keyof typeof eventFields
const FIELDS = Object.keys(eventFields) as Field[]
const REQUIRED = ["meter", "subject", "quantity", "occurredAt"] as const
const CONSTANTS = [...REQUIRED, "source"] as const

export type ColumnFlags = Partial<Record<(typeof CONSTANTS)[number], string>> & {
  map?: string[]
  meterColumn?: string[]
  property?: string[]
  id?: string[]
  ignore?: string[]
  /** False for a file whose columns go by number. */
  header?: boolean
}

/** Where a row's values are, by index. A column that the row lacks has the index -1. */
export type Binding = {
  fields: Record<Field, number>
  /** The meters of `--meter-column`. */
  meters: string[]
  /** The column of each of `meters`, or else that of the quantity. None with `--quantity`. */
  quantityColumns: number[]
  idColumns: number[]
  properties: (Property & { index: number })[]
}

type Property = { name: string; type?: PropertyType; column: string }

type Pair = [name: string, column: string]

const MAX_COLUMNS_NOTED = 50

/** "Occurred At", "occurred_at" and "occurredAt" are one name. */
function normal(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_\-.\p{Cf}]/gu, "")
}

const flagOf = (field: string): string => `--${field.replace("At", "-at")}`

function pairsOf(flag: string, values: string[] = []): Pair[] {
  const pairs = values.map((value): Pair => {
    const at = value.indexOf("=")
    const pair: Pair = at < 0 ? [value.trim(), value] : [value.slice(0, at).trim(), value.slice(at + 1)]
    if (pair.some((part) => normal(part) === "")) throw new Error(`${flag} ${value}: write it as NAME=COLUMN`)
    return pair
  })
  refuseRepeats(
    flag,
    pairs.map(([name]) => name),
  )
  return pairs
}

function refuseRepeats(flag: string, names: string[]): void {
  const twice = names.find((name, index) => names.indexOf(name) < index)
  if (twice) throw new Error(`${flag} names "${twice}" twice`)
}

/** Reads NAME[:TYPE][=COLUMN]. A colon before anything but a type is part of the name, as in "aws:region". */
function propertiesOf(values?: string[]): Property[] {
  const properties = pairsOf("--property", values).map(([given, column]) => {
    const type = PROPERTY_TYPES.find((known) => given.slice(1).endsWith(`:${known}`))
    const name = type ? given.slice(0, -type.length - 1) : given
    return { name, type, column: column.trim() === given ? name : column }
  })
  refuseRepeats(
    "--property",
    properties.map(({ name }) => name),
  )
  return properties
}

function fieldNamed(name: string): Field {
  const field = FIELDS.find((known) => normal(known) === normal(name))
  if (!field) throw new Error(`--map ${name}: is not a field. The fields are ${FIELDS.join(", ")}`)
  return field
}

/** Which column or flag gives each field of an event. */
export class ColumnPlan {
  /** The columns that flags name with a dot, which in NDJSON may lead into an object. */
  readonly paths: string[]
  readonly hasHeader: boolean
  /** The columns seen so far that no event takes anything from, or only a part. */
  readonly leftOut = new Set<string>()
  private readonly columnOf = new Map<Field, string>()
  private readonly meters: Pair[]
  private readonly properties: Property[]
  private readonly idColumns: string[]
  /** Columns that the file must have, each with what to say if it does not. */
  private readonly needed = new Map<string, string>()
  /** Columns that it must not have, because a flag gives their field. */
  private readonly clashing = new Map<string, string>()
  /** Columns that are read, or are in `leftOut` already. */
  private readonly known: Set<string>
  private readonly ignored: Set<string>

  constructor(
    private readonly flags: ColumnFlags,
    private readonly note: (message: string) => void,
  ) {
    const mapped = pairsOf("--map", flags.map).map(([name, column]): [Field, string] => [
      fieldNamed(name),
      column,
    ])
    this.meters = pairsOf("--meter-column", flags.meterColumn)
    this.properties = propertiesOf(flags.property)
    // Sorted, so that the order of the flags does not change an id.
    this.idColumns = [...new Set(flags.id?.map(normal))].sort()
    if (this.idColumns.includes("")) throw new Error("--id needs the name of a column")
    this.ignored = new Set(flags.ignore?.map(normal))
    this.hasHeader = flags.header ?? true

    const serving = [
      ...[...mapped, ...this.meters].map(([, column]) => column),
      ...this.properties.map(({ column }) => column),
    ]
    // A part of an id is still the field that it is named after, unless that field is an identity itself.
    const identities = this.idColumns.filter((column) => ["key", "idempotencykey"].includes(column))
    const taken = new Set([...serving.map(normal), ...identities, ...this.ignored])
    const named = [...serving, ...(flags.id ?? [])].map((column) => column.trim())
    for (const column of named) {
      const hint = this.hasHeader && /^\d+$/.test(column) ? " Add --no-header to name columns by number." : ""
      this.needed.set(normal(column), `The file has no column "${column}".${hint}`)
    }
    this.paths = named.filter((column) => column.includes("."))

    for (const field of FIELDS) {
      const own = normal(field)
      const [flag, other] = [
        ...mapped.filter(([name]) => name === field).map(() => "--map"),
        ...(CONSTANTS.some((name) => name === field && flags[name] !== undefined) ? [flagOf(field)] : []),
        // A key belongs to one event of one meter.
        ...(this.meters.length > 0 && ["meter", "quantity", "key"].includes(field) ? ["--meter-column"] : []),
        ...(this.idColumns.length > 0 && field === "idempotencyKey" ? ["--id"] : []),
      ]
      if (other) throw new Error(`${flag} and ${other} both decide the ${field}. Drop one.`)
      if (flag === "--map") this.columnOf.set(field, normal(new Map(mapped).get(field)!))
      else if (flag && !taken.has(own)) this.clashing.set(own, flag)
      else if (!flag && !taken.has(own)) this.columnOf.set(field, own)

      if (!flag && REQUIRED.some((name) => name === field)) {
        const remedy = `Name its column with --map ${field}=COLUMN, or give all rows one with ${flagOf(field)}.`
        // A column that serves another flag can still be the field that it is named after.
        this.columnOf.set(field, own)
        this.needed.set(own, `The file has no ${field} column. ${remedy}`)
      }
    }
    this.known = new Set([...this.needed.keys(), ...this.columnOf.values(), "", "recordedat"])
  }

  countNeeded(columns: string[]): number {
    return new Set(columns.map(normal).filter((name) => this.needed.has(name))).size
  }

  requireColumns(columns: string[]): void {
    const names = new Set(columns.map(normal))
    const missing = [...this.needed].filter(([name]) => !names.has(name)).map(([, message]) => message)
    if (missing.length > 0) {
      const found = [...new Set(columns)]
        .slice(0, MAX_COLUMNS_NOTED)
        .map((name) => JSON.stringify(name.slice(0, 40)))
      throw new Error(`${missing.join(" ")} Its columns are ${found.join(", ")}.`)
    }
    for (const column of new Set(columns)) this.refuseClash(column)
  }

  bind(columns: string[]): Binding {
    const names = columns.map(normal)
    columns.forEach((column, index) => {
      this.refuseClash(column)
      if (this.known.has(names[index]) || this.leftOut.size >= MAX_COLUMNS_NOTED) return
      this.known.add(names[index])
      this.leftOut.add(column)
      if (this.ignored.has(names[index])) return
      const partly = this.paths.some((path) => path.startsWith(`${column}.`))
      this.note(`${partly ? "The rest of the" : "The"} column "${column}" is not imported.`)
    })
    const indexOf = (name: string | undefined): number => {
      const [first, last] = name ? [names.indexOf(name), names.lastIndexOf(name)] : [-1, -1]
      if (first !== last)
        throw new Error(`The columns "${columns[first]}" and "${columns[last]}" have one name. Rename one.`)
      return first
    }
    const fields = Object.fromEntries(FIELDS.map((field) => [field, indexOf(this.columnOf.get(field))]))
    const ownQuantity = this.flags.quantity === undefined ? [fields.quantity] : []
    return {
      fields: fields as Binding["fields"],
      meters: this.meters.map(([meter]) => meter),
      quantityColumns:
        this.meters.length > 0 ? this.meters.map(([, column]) => indexOf(normal(column))) : ownQuantity,
      idColumns: this.idColumns.map(indexOf),
      properties: this.properties.map((property) => ({
        ...property,
        index: indexOf(normal(property.column)),
      })),
    }
  }

  private refuseClash(column: string): void {
    const flag = this.clashing.get(normal(column))
    if (flag)
      throw new Error(`${flag} would override the column "${column}". Drop it, or add --ignore "${column}".`)
  }
}
