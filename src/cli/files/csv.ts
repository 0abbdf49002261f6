import { finished } from "node:stream/promises"
import { Parser } from "csv-parse"
import type { CsvError, Options } from "csv-parse"
import { parse } from "csv-parse/sync"
import type { ColumnPlan } from "./columns"
import { unescapeFormula } from "./formulas"
import { MAX_ROW_LENGTH } from "./row"
import type { Row } from "./row"

const DELIMITERS = [",", ";", "\t", "|"]
const MAX_ROWS_ABOVE_HEADER = 100
const LINE_END = /\r\n|\n|\r/g

const DIALECT: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
}

type Header = { delimiter: string; columns: string[]; startsAtByte: number }

function firstRows(head: string, delimiter: string): Header[] {
  const rows: Header[] = []
  let startsAtByte = 0
  parse(head, {
    ...DIALECT,
    delimiter,
    to: MAX_ROWS_ABOVE_HEADER,
    // The head may end inside a quoted cell.
    skip_records_with_error: true,
    on_record: (columns: string[], { bytes }) => {
      rows.push({ delimiter, columns, startsAtByte })
      startsAtByte = bytes
      return columns
    },
  })
  return rows
}

/** Stands in for a header: the numbers from 1, as many as most rows have cells. */
function numberedColumns(head: string, delimiter: string): Header {
  const rows = firstRows(head, delimiter).filter(({ columns }) => columns.some(Boolean))
  const byWidth = [...Map.groupBy(rows, ({ columns }) => columns.length)]
  const [width = 0] = byWidth.sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || a - b)[0] ?? []
  return { delimiter, columns: Array.from({ length: width }, (_, index) => `${index + 1}`), startsAtByte: 0 }
}

/** The first row, split by any delimiter, that has the most of the columns that the plan looks for. */
function findHeader(head: string, plan: ColumnPlan): Header {
  const candidates = DELIMITERS.flatMap((delimiter) =>
    plan.hasHeader ? firstRows(head, delimiter) : numberedColumns(head, delimiter),
  ).map((header) => ({ ...header, matched: plan.countNeeded(header.columns) }))
  candidates.sort(
    (a, b) =>
      b.matched - a.matched ||
      Number(b.columns.length > 1) - Number(a.columns.length > 1) ||
      a.startsAtByte - b.startsAtByte ||
      b.columns.length - a.columns.length,
  )
  return candidates[0] ?? { delimiter: ",", columns: [], startsAtByte: 0 }
}

const countLineEnds = (text: string): number => text.match(LINE_END)?.length ?? 0

/** Collects rows as they are parsed. The parser's own `info` and `on_record` options copy its state for each. */
class RowParser extends Parser {
  rows: Row[] = []
  private readonly columns: string[]
  private readonly width: number
  private parsedLines = 0
  private emptyLines = 0

  constructor(
    { delimiter, columns }: Header,
    private readonly hasHeader: boolean,
    private nextLine: number,
  ) {
    super({ ...DIALECT, delimiter, skip_empty_lines: true, max_record_size: MAX_ROW_LENGTH })
    this.columns = columns.map((column) => column.trim())
    this.width = this.columns.findLastIndex(Boolean) + 1
  }

  get line(): number {
    return this.nextLine + this.info.empty_lines - this.emptyLines
  }

  override push(cells: string[] | null): boolean {
    if (cells === null) return super.push(null)
    const { line, columns, info } = this
    // The parser counts a CRLF inside a cell as two lines, so its count only tells when to look.
    const spansLines = info.lines - this.parsedLines > 1 + info.empty_lines - this.emptyLines
    this.nextLine = line + 1 + (spansLines ? countLineEnds(cells.join()) : 0)
    this.parsedLines = info.lines
    this.emptyLines = info.empty_lines

    for (let index = 0; index < cells.length; index++) cells[index] = cells[index].trim()
    if (!cells.some(Boolean)) return true
    // The header comes again where files were joined.
    if (this.hasHeader && cells.every((cell, index) => cell === (columns[index] ?? ""))) return true

    if (spansLines && cells.some((cell) => cell[0] === '"' && countLineEnds(cell) > 0)) {
      this.rows.push({ line, problem: `a stray quote joins it with the lines up to ${this.nextLine - 1}` })
    } else if (cells.length < this.width || cells.length > columns.length) {
      // Even an empty cell too many: it is what 1,200 without quotes leaves before an empty last column.
      this.rows.push({
        line,
        problem: `${this.hasHeader ? "the header has" : "most rows have"} ${columns.length} cells, but this row has ${cells.length}`,
      })
    } else {
      this.rows.push({ line, columns, cells: cells.map(unescapeFormula), typed: false })
    }
    return true
  }
}

export async function* readCsv(
  head: string,
  rest: AsyncIterable<string>,
  plan: ColumnPlan,
): AsyncGenerator<Row[]> {
  const header = findHeader(head, plan)
  plan.requireColumns(header.columns)
  plan.bind(header.columns)
  const bytes = Buffer.from(head)
  const parser = new RowParser(
    header,
    plan.hasHeader,
    1 + countLineEnds(bytes.toString("utf8", 0, header.startsAtByte)),
  )
  const ended = finished(parser.resume()).catch((error: unknown) => error)

  async function* after(step: Promise<unknown>): AsyncGenerator<Row[]> {
    const error = (await step) as CsvError | undefined
    yield parser.rows.splice(0)
    if (!error) return
    const why =
      error.code === "CSV_MAX_RECORD_SIZE"
        ? "is over 1 MB long, or opens a quote that is never closed"
        : error.code === "CSV_QUOTE_NOT_CLOSED"
          ? "opens a quote that is never closed"
          : `cannot be read: ${error.message}`
    throw new Error(`Line ${parser.line} ${why}`)
  }
  const write = (chunk: string | Buffer): Promise<unknown> =>
    new Promise((resolve) => parser.write(chunk, resolve))

  yield* after(write(bytes.subarray(header.startsAtByte)))
  for await (const chunk of rest) yield* after(write(chunk))
  parser.end()
  yield* after(ended)
}
