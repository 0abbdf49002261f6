import { Button } from "@medusajs/ui"
import type { UseQueryResult } from "@tanstack/react-query"
import type { ReactNode } from "react"
import { useLocation, useNavigate } from "react-router-dom"
import { useUsage } from "../../lib/api"
import type { Query } from "../../lib/api"
import { useWords } from "../../lib/words"

/**
 * One page of a list, and the buttons that turn it. The cursors that led to it are kept in the browser's history, so
 * that Back and a reload return to the same page. Another `query` starts at the first page again.
 */
export function usePages<Page extends { nextCursor: string | null }>(
  path: string,
  query: Query,
): { page: UseQueryResult<Page>; pager: ReactNode } {
  const { t } = useWords()
  const { search, state } = useLocation()
  const navigate = useNavigate()
  const list = path + JSON.stringify(query)
  const cursors: string[] = state?.[list] ?? []
  const turnTo = (visited: string[]): void =>
    void navigate(
      { search },
      { state: { ...state, [list]: visited }, replace: true, preventScrollReset: true },
    )

  const page = useUsage<Page>(path, { ...query, cursor: cursors.at(-1) })
  const next = page.data?.nextCursor
  const pager = (next || cursors.length > 0) && (
    <div className="text-ui-fg-subtle txt-compact-small-plus flex items-center justify-end gap-x-2 px-3 py-3">
      <span className="px-3">{t("common.page", { page: cursors.length + 1 })}</span>
      <Button
        size="small"
        variant="transparent"
        disabled={cursors.length === 0}
        onClick={() => turnTo(cursors.slice(0, -1))}
      >
        {t("common.previous")}
      </Button>
      <Button size="small" variant="transparent" disabled={!next} onClick={() => turnTo([...cursors, next!])}>
        {t("common.next")}
      </Button>
    </div>
  )
  return { page, pager }
}
