import { messageOf } from "../../core/errors"
import { parseEvent, toKeyedEvent } from "../../core/events/event"
import type { ParsedEvent } from "../../core/events/event"
import { isPlainObject } from "../../core/json"
import { Occurrences } from "../../core/digests/occurrences"
import { iso } from "../../core/time"
import type { Binding, ColumnFlags, ColumnPlan, Field } from "./columns"
import { instantReader } from "./instants"
import type { InstantFlags } from "./instants"
import { readQuantity } from "./quantities"
import type { QuantityFlags } from "./quantities"
import type { Row } from "./row"

export class RowError extends Error {
  constructor(
    message: string,
    readonly column?: string,
  ) {
    super(message)
  }
}

const ROUNDED_BY_A_SPREADSHEET = /^\d[.,]\d+E\+\d\d$/

const isBlank = (cell: unknown): boolean => cell === undefined || cell === null || cell === ""

function readName(cell: unknown): unknown {
  if (typeof cell === "string" && ROUNDED_BY_A_SPREADSHEET.test(cell)) {
    throw new Error(`"${cell}" is an id that a spreadsheet has rounded. Save the column as text`)
  }
  return Number.isSafeInteger(cell) ? String(cell) : cell
}

function readObject(cell: unknown): unknown {
  try {
    return typeof cell === "string" ? JSON.parse(cell) : cell
  } catch {
    throw new Error('is not a JSON object such as {"model":"large"}')
  }
}

const asItIs = (cell: unknown): unknown => cell

function toJson(event: ParsedEvent): string {
  const { meter, subject, quantity, source, key, idempotencyKey, properties, metadata } = event
  const json = JSON.stringify({
    meter,
    subject,
    quantity,
    occurredAt: iso(event.occurredAt!),
    source,
    key,
    idempotencyKey,
  })
  if (!properties && !metadata) return json
  return `${json.slice(0, -1)}${properties ? `,"properties":${properties}` : ""}${metadata ? `,"metadata":${metadata}` : ""}}`
}

/** Turns the rows of one file into events that have an identity, as JSON text. */
export class RowEvents {
  private readonly seen = new Occurrences()
  private readonly readTime: (cell: unknown) => unknown
  private readonly readQuantity: (cell: unknown) => unknown
  private readonly constants: Partial<Record<Field, unknown>>
  private bound: { columns: string[]; binding: Binding } | undefined

  constructor(
    private readonly plan: ColumnPlan,
    flags: ColumnFlags & InstantFlags & QuantityFlags,
  ) {
    const readInstant = instantReader(flags)
    this.readTime = (cell) => (typeof cell === "object" ? cell : new Date(readInstant(String(cell).trim())))
    this.readQuantity = (cell) => (typeof cell === "string" ? readQuantity(cell.trim(), flags) : cell)
    const { meter, subject, source, quantity, occurredAt } = flags
    this.constants = {
      meter,
      subject,
      source,
      quantity: quantity === undefined ? undefined : this.readQuantity(quantity),
      occurredAt: occurredAt === undefined ? undefined : this.readTime(occurredAt),
    }
  }

  /** Throws for a row with any fault, so that a row is taken whole or not at all. */
  of(row: Row): string[] {
    if ("problem" in row) throw new RowError(row.problem)
    const { columns, cells } = row
    if (this.bound?.columns !== columns) this.bound = { columns, binding: this.plan.bind(columns) }
    const { fields, meters, properties } = this.bound.binding

    const cellAt = (index: number, read: (cell: unknown) => unknown): unknown => {
      if (index < 0 || isBlank(cells[index])) return undefined
      try {
        return read(cells[index])
      } catch (error) {
        throw new RowError(messageOf(error), columns[index])
      }
    }
    const key = cellAt(fields.key, asItIs)
    // A row with a key comes from a log, whose names stand as they are.
    const name = key ? asItIs : readName
    const { constants } = this
    const event = {
      key,
      meter: constants.meter ?? cellAt(fields.meter, name),
      subject: constants.subject ?? cellAt(fields.subject, name),
      quantity: constants.quantity ?? cellAt(fields.quantity, this.readQuantity),
      occurredAt: constants.occurredAt ?? cellAt(fields.occurredAt, this.readTime),
      source: constants.source ?? cellAt(fields.source, name),
      idempotencyKey: key ? undefined : cellAt(fields.idempotencyKey, name),
      properties: cellAt(fields.properties, readObject),
      metadata: cellAt(fields.metadata, readObject),
    }
    if (event.occurredAt === undefined) {
      throw new RowError("the time is missing", columns[fields.occurredAt] ?? "occurredAt")
    }
    if (properties.length > 0 && isPlainObject((event.properties ??= {}))) {
      const given = properties.flatMap(([name, index]) =>
        isBlank(cells[index]) ? [] : [[name, cells[index]]],
      )
      event.properties = { ...(event.properties as object), ...Object.fromEntries(given) }
    }

    if (meters.length === 0) return [this.identified(validate(event, columns, fields))]
    const events = meters.flatMap(([meter, index]) => {
      const quantity = cellAt(index, this.readQuantity)
      return quantity === undefined
        ? []
        : validate({ ...event, meter, quantity }, columns, { ...fields, quantity: index })
    })
    if (events.length === 0) throw new RowError("no --meter-column has a quantity")
    return events.map((parsed) => this.identified(parsed))
  }

  /**
   * The first of identical rows has the key that the server derives from its facts, and each further one that key and
   * its ordinal. Neither depends on the file's name, order or spelling.
   */
  private identified(event: ParsedEvent): string {
    if (event.key || event.idempotencyKey) return toJson(event)
    const { meter, subject, occurredAt, quantity, source, properties } = event
    const ordinal = this.seen.add(
      `${meter}\x1f${subject}\x1f${occurredAt}\x1f${quantity}\x1f${source ?? ""}\x1f${properties ?? ""}`,
    )
    if (ordinal === 0) return toJson(event)
    return toJson({ ...event, idempotencyKey: `${toKeyedEvent(event, 0, { now: 0 }).key}#${ordinal + 1}` })
  }
}

function validate(event: object, columns: string[], fields: Binding["fields"]): ParsedEvent {
  try {
    return parseEvent(event, "event", Date.now())
  } catch (error) {
    const message = messageOf(error).replace(/(^|; )event\./g, "$1")
    const [field] = message.split(":")
    const column: string | undefined = columns[fields[field as Field]]
    throw new RowError(column ? message.slice(field.length + 2) : message, column)
  }
}
