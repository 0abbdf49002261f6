import { Button, clx, Table } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import { Link, useNavigate } from "react-router-dom"
import type { UseQueryResult } from "@tanstack/react-query"
import { useUsage } from "../../lib/api"
import type { Query } from "../../lib/api"
import { useWords } from "../../lib/words"

export type Column<Row> = { title: string; numeric?: boolean; cell: (row: Row) => ReactNode }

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
        <Table.Header className="border-t-0">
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
              className={clx("last:border-b-0", linkOf && "cursor-pointer")}
              onClick={linkOf && (() => navigate(linkOf(row)))}
            >
              {columns.map(({ cell, numeric }, column) => (
                <Table.Cell
                  key={column}
                  className={clx("py-2", numeric && "whitespace-nowrap text-right tabular-nums")}
                >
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
                </Table.Cell>
              ))}
            </Table.Row>
          ))}
        </Table.Body>
      </Table>
    </div>
  )
}

/** One page of a list, and the buttons that turn it. Another `query` starts at the first page again. */
export function usePages<Page extends { nextCursor: string | null }>(
  path: string,
  query: Query,
): { page: UseQueryResult<Page>; pager: ReactNode } {
  const { t } = useWords()
  const list = JSON.stringify(query)
  const [visited, setVisited] = useState({ list, cursors: [] as string[] })
  const cursors = visited.list === list ? visited.cursors : []
  const page = useUsage<Page>(path, { ...query, cursor: cursors.at(-1) })
  const next = page.data?.nextCursor
  const pager = (next || cursors.length > 0) && (
    <div className="text-ui-fg-subtle txt-compact-small-plus flex items-center justify-end gap-x-2 px-3 py-3">
      <span className="px-3">{t("common.page", { page: cursors.length + 1 })}</span>
      <Button
        size="small"
        variant="transparent"
        disabled={cursors.length === 0}
        onClick={() => setVisited({ list, cursors: cursors.slice(0, -1) })}
      >
        {t("common.previous")}
      </Button>
      <Button
        size="small"
        variant="transparent"
        disabled={!next}
        onClick={() => setVisited({ list, cursors: [...cursors, next!] })}
      >
        {t("common.next")}
      </Button>
    </div>
  )
  return { page, pager }
}
