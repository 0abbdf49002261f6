import { messageOf } from "../../core/errors"
import { parseEvent } from "../../core/events/event"
import type { ParsedEvent } from "../../core/events/event"
import { ChangedNumber } from "../../core/exact-json"
import { isPlainObject } from "../../core/json"
import { isBlankAt, isNoQuantity, readName, readObject, readProperty, readText } from "./cells"
import type { Binding, ColumnFlags, ColumnPlan, Field } from "./columns"
import { idOfParts, Repeats } from "./identities"
import { instantReader, instantText } from "./instants"
import type { InstantFlags } from "./instants"
import { Lookalikes } from "./lookalikes"
import { quantityReader } from "./quantities"
import type { QuantityFlags } from "./quantities"
import { RowError } from "./row"
import type { CellRow, Row } from "./row"
import { TotalRows } from "./totals"
import type { TotalsFlags } from "./totals"

export type RowFlags = ColumnFlags & InstantFlags & QuantityFlags & TotalsFlags

/** A row's events as JSON text, or why it rightly has none. */
export type RowReading = { events: string[]; hasId: boolean } | "idle" | "total"

const asItIs = (cell: unknown): unknown => cell

function readCell<Value>(row: CellRow, index: number, read: (cell: unknown) => Value): Value | undefined {
  if (isBlankAt(row.cells, index)) return undefined
  try {
    return read(row.cells[index])
  } catch (error) {
    throw new RowError(messageOf(error), row.columns[index])
  }
}

/** A parsed event's properties and metadata are JSON text already, so they are added as they are. */
function toJson(event: ParsedEvent, occurredAt: string, idempotencyKey: string | null | undefined): string {
  const { meter, subject, quantity, source, key, properties, metadata } = event
  const json = JSON.stringify({ meter, subject, quantity, occurredAt, source, key, idempotencyKey })
  if (!properties && !metadata) return json
  return `${json.slice(0, -1)}${properties ? `,"properties":${properties}` : ""}${metadata ? `,"metadata":${metadata}` : ""}}`
}

/** Turns the rows of one file into events that have an identity. */
export class RowEvents {
  private readonly repeats = new Repeats()
  private readonly totals: TotalRows
  private readonly meterNames: Lookalikes
  private readonly subjectNames: Lookalikes
  private readonly readTime: (cell: unknown) => Date
  private readonly readQuantity: (cell: unknown) => number
  private readonly fixedTime: Date | undefined
  private readonly fixedQuantity: number | undefined
  private bound: { columns: string[]; binding: Binding } | undefined

  constructor(
    private readonly plan: ColumnPlan,
    private readonly flags: RowFlags,
    note: (message: string) => void,
  ) {
    const readInstant = instantReader(flags)
    this.readTime = (cell) => {
      // Digits beyond the millisecond are cut anyway.
      const time = cell instanceof ChangedNumber ? Number(cell.digits) : cell
      return new Date(readInstant(typeof time === "string" ? time.trim() : JSON.stringify(time)))
    }
    this.readQuantity = quantityReader(flags)
    this.meterNames = new Lookalikes("meter", note)
    this.subjectNames = new Lookalikes("subject", note)
    this.totals = new TotalRows(flags)
    this.fixedTime = flags.occurredAt === undefined ? undefined : this.readTime(flags.occurredAt)
    this.fixedQuantity = flags.quantity === undefined ? undefined : this.readQuantity(flags.quantity)
  }

  /** Throws for a row with any fault, so that a row is taken whole or not at all. */
  of(row: Row): RowReading {
    if ("problem" in row) throw new RowError(row.problem)
    const { columns, cells } = row
    if (this.bound?.columns !== columns) this.bound = { columns, binding: this.plan.bind(columns) }
    const { binding } = this.bound
    const { fields, meters, quantityColumns } = binding

    if (this.totals.isUndatedTotal(cells, binding)) return "total"
    const quantities = this.quantitiesOf(row, quantityColumns)
    if (quantities.every((quantity) => quantity === undefined)) return "idle"
    if (isBlankAt(cells, fields.key) && this.totals.isTotal(cells, binding, quantities)) return "total"

    const event = this.eventOf(row, binding)
    const parsed: ParsedEvent[] = []
    for (const [index, quantity] of quantities.entries()) {
      if (quantity === undefined) continue
      event.meter = meters[index] ?? event.meter
      event.quantity = quantity
      parsed.push(validate(event, columns, fields))
    }

    const hasId = Boolean(event.key ?? event.idempotencyKey)
    const time = instantText(parsed[0].occurredAt!)
    const events = parsed.map((one) => {
      this.meterNames.check(one.meter)
      this.subjectNames.check(one.subject)
      return toJson(one, time, hasId ? one.idempotencyKey : this.repeats.idOf(one))
    })
    return { events, hasId }
  }

  private quantitiesOf(row: CellRow, quantityColumns: number[]): (number | undefined)[] {
    if (this.fixedQuantity !== undefined) return [this.fixedQuantity]
    // Unlike an empty cell, a key that a line of NDJSON lacks may be a misspelled one.
    if (quantityColumns.every((index) => index < 0)) throw new RowError("the quantity is missing")
    return quantityColumns.map((index) =>
      isNoQuantity(row.cells[index]) ? undefined : readCell(row, index, this.readQuantity),
    )
  }

  private eventOf(row: CellRow, binding: Binding): Record<Field, unknown> {
    const { flags } = this
    const { fields } = binding
    const occurredAt = this.fixedTime ?? readCell(row, fields.occurredAt, this.readTime)
    if (!occurredAt) throw new RowError("the time is missing", row.columns[fields.occurredAt] ?? "occurredAt")
    const key = readCell(row, fields.key, asItIs)
    // A row with a key comes from a log, whose names stand as they are.
    const name = key ? asItIs : readName
    return {
      key,
      meter: flags.meter ?? readCell(row, fields.meter, name),
      subject: flags.subject ?? readCell(row, fields.subject, name),
      quantity: undefined,
      occurredAt,
      source: flags.source ?? readCell(row, fields.source, name),
      idempotencyKey: key ? undefined : idOfRow(row, binding, occurredAt),
      properties: this.propertiesOf(row, binding),
      metadata: readCell(row, fields.metadata, readObject),
    }
  }

  private propertiesOf(row: CellRow, { fields, properties }: Binding): unknown {
    const object = readCell(row, fields.properties, readObject) ?? undefined
    if (properties.length === 0 || !isPlainObject(object ?? {})) return object
    const format = { typed: row.typed, decimalMark: this.flags.decimalMark }
    const given = properties
      .map((property) => [
        property.name,
        readCell(row, property.index, (cell) => readProperty(cell, property, format)),
      ])
      .filter(([, value]) => value !== undefined)
    return { ...object, ...Object.fromEntries(given) }
  }
}

function idOfRow(row: CellRow, { fields, idColumns }: Binding, occurredAt: Date): unknown {
  if (idColumns.length < 2) return readCell(row, idColumns[0] ?? fields.idempotencyKey, readName)
  // The time counts by its instant, so that saving the file with another date format keeps the id.
  const timeText = (): string => String(occurredAt.getTime())
  return idOfParts(
    idColumns.map((index) => readCell(row, index, index === fields.occurredAt ? timeText : readText) ?? ""),
  )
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
