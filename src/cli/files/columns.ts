import { eventFields } from "../../core/events/event"

export type Field = keyof typeof eventFields
const FIELDS = Object.keys(eventFields) as Field[]
const REQUIRED = ["meter", "subject", "quantity", "occurredAt"] as const
const CONSTANTS = [...REQUIRED, "source"] as const

export type ColumnFlags = Partial<Record<(typeof CONSTANTS)[number], string>> & {
  map?: string[]
  meterColumn?: string[]
  property?: string[]
  ignore?: string[]
}

/** Where a row's values are, by index. A column that the row lacks has the index -1. */
export type Binding = {
  fields: Record<Field, number>
  meters: [meter: string, index: number][]
  properties: [name: string, index: number][]
}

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
  const twice = pairs.find(([name], index) => pairs.findIndex(([other]) => other === name) < index)
  if (twice) throw new Error(`${flag} names "${twice[0]}" twice`)
  return pairs
}

function fieldNamed(name: string): Field {
  const field = FIELDS.find((known) => normal(known) === normal(name))
  if (!field) throw new Error(`--map ${name}: is not a field. The fields are ${FIELDS.join(", ")}`)
  return field
}

/** Which column or flag gives each field of an event. */
export class ColumnPlan {
  private readonly columnOf = new Map<Field, string>()
  private readonly meters: Pair[]
  private readonly properties: Pair[]
  /** Columns that the file must have, each with what to say if it does not. */
  private readonly needed = new Map<string, string>()
  /** Columns that it must not have, because a flag gives their field. */
  private readonly clashing = new Map<string, string>()
  /** Columns that are read, or of which the user knows that they are not. */
  private readonly known: Set<string>
  private noted = 0

  constructor(
    flags: ColumnFlags,
    private readonly note: (message: string) => void,
  ) {
    const mapped = pairsOf("--map", flags.map).map(([name, column]): [Field, string] => [
      fieldNamed(name),
      column,
    ])
    this.meters = pairsOf("--meter-column", flags.meterColumn)
    this.properties = pairsOf("--property", flags.property)
    for (const [, column] of [...mapped, ...this.meters, ...this.properties]) {
      this.needed.set(normal(column), `The file has no column "${column}".`)
    }
    const taken = new Set([...this.needed.keys(), ...(flags.ignore ?? []).map(normal)])

    for (const field of FIELDS) {
      const own = normal(field)
      const [flag, other] = [
        ...mapped.filter(([name]) => name === field).map(() => "--map"),
        ...(CONSTANTS.some((name) => name === field && flags[name] !== undefined) ? [flagOf(field)] : []),
        // A key belongs to one event of one meter.
        ...(this.meters.length > 0 && ["meter", "quantity", "key"].includes(field) ? ["--meter-column"] : []),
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
    this.known = new Set([...taken, ...this.columnOf.values(), "", "recordedat"])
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
      if (this.known.has(names[index]) || this.noted++ >= MAX_COLUMNS_NOTED) return
      this.known.add(names[index])
      this.note(`The column "${column}" is not imported.`)
    })
    const indexOf = (name: string | undefined): number => {
      const [first, last] = name ? [names.indexOf(name), names.lastIndexOf(name)] : [-1, -1]
      if (first !== last)
        throw new Error(`The columns "${columns[first]}" and "${columns[last]}" have one name. Rename one.`)
      return first
    }
    const located = (pairs: Pair[]): [string, number][] =>
      pairs.map(([name, column]) => [name, indexOf(normal(column))])
    const fields = Object.fromEntries(FIELDS.map((field) => [field, indexOf(this.columnOf.get(field))]))
    return {
      fields: fields as Binding["fields"],
      meters: located(this.meters),
      properties: located(this.properties),
    }
  }

  private refuseClash(column: string): void {
    const flag = this.clashing.get(normal(column))
    if (flag)
      throw new Error(`${flag} would override the column "${column}". Drop it, or add --ignore "${column}".`)
  }
}
