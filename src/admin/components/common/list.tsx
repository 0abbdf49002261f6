import { clx, Table } from "@medusajs/ui"
import type { ReactNode } from "react"
import { Link, useNavigate } from "react-router-dom"

export type Column<Row> = { title: string; numeric?: boolean; cell: (row: Row) => ReactNode }

// On a phone a row becomes a card, with each cell on a line of its own after its column's title.
const CARD = "max-md:flex max-md:flex-col max-md:py-2"
const CARD_LINE =
  "max-md:flex max-md:h-auto max-md:items-baseline max-md:justify-between max-md:gap-x-4 max-md:px-6 max-md:py-1 max-md:text-right max-md:has-[>div:empty]:hidden max-md:before:shrink-0 max-md:before:text-ui-fg-muted max-md:before:content-[attr(data-title)]"

export function List<Row>({
  rows,
  columns,
  linkOf,
}: {
  rows: Row[]
  columns: Column<Row>[]
  linkOf?: (row: Row) => string
}): ReactNode {
  const navigate = useNavigate()
  return (
    <div className="overflow-x-auto">
      <Table>
        <Table.Header className="border-t-0 max-md:hidden">
          <Table.Row>
            {columns.map(({ title, numeric }, index) => (
              <Table.HeaderCell key={index} className={clx("whitespace-nowrap", numeric && "text-right")}>
                {title}
              </Table.HeaderCell>
            ))}
          </Table.Row>
        </Table.Header>
        <Table.Body className="border-b-0">
          {rows.map((row, index) => (
            <Table.Row
              key={index}
              className={clx("last:border-b-0", CARD, linkOf && "cursor-pointer")}
              onClick={linkOf && (() => navigate(linkOf(row)))}
            >
              {columns.map(({ title, cell, numeric }, column) => (
                <Table.Cell
                  key={column}
                  data-title={title}
                  className={clx(
                    "py-2",
                    CARD_LINE,
                    numeric ? "whitespace-nowrap text-right tabular-nums" : "wrap-anywhere md:min-w-28",
                  )}
                >
                  <div className="min-w-0">
                    {/* A real link, for the keyboard and for a new tab. */}
                    {linkOf && column === 0 ? (
                      <Link
                        to={linkOf(row)}
                        className="text-ui-fg-base"
                        onClick={(event) => event.stopPropagation()}
                      >
                        {cell(row)}
                      </Link>
                    ) : (
                      cell(row)
                    )}
                  </div>
                </Table.Cell>
              ))}
            </Table.Row>
          ))}
        </Table.Body>
      </Table>
    </div>
  )
}
