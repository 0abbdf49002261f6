import { useSearchParams } from "react-router-dom"
import { isInstant, monthOf } from "./time"
import type { Span } from "./time"

export type Filters = Record<string, string | undefined>

function search(filters: Filters): URLSearchParams {
  return new URLSearchParams(Object.entries(filters).filter((entry): entry is [string, string] => !!entry[1]))
}

/** The page's filters, which live in its URL. Setting one to undefined removes it. */
export function useFilters(): [Filters, (change: Filters, options?: { replace: boolean }) => void] {
  const [params, setParams] = useSearchParams()
  // A render can lag behind the address, so a change builds on the address.
  const changed = (change: Filters): URLSearchParams =>
    search({ ...Object.fromEntries(new URLSearchParams(location.search)), ...change })
  return [
    Object.fromEntries(params),
    (change, options) => setParams(changed(change), { preventScrollReset: true, ...options }),
  ]
}

/** The month in the page's URL, or else the running one. `name` is such as "2027-01". */
export function useMonth(): { span: Span; name: string; choose: (month: Span) => void } {
  const [{ month }, setFilters] = useFilters()
  const span = monthOf(isInstant(month) ? Date.parse(month) : Date.now())
  return { span, name: span.from.slice(0, 7), choose: ({ from }) => setFilters({ month: from.slice(0, 7) }) }
}

/** The id is no path segment, since it may be any text, ".." too. */
export const subjectUrl = (id: string, filters: Filters = {}): string =>
  `/usage/subjects/detail?${search({ id, ...filters })}`

export const periodUrl = (id: string): string => `/usage/periods/${id}`

export const periodsUrl = (subject: string): string => `/usage/periods?${search({ subject })}`

export const planUrl = (name: string): string => `/usage/plans/detail?${search({ name })}`

export const billsUrl = (filters: Filters): string => `/usage/bills?${search(filters)}`

export const orderUrl = (id: string): string => `/orders/${encodeURIComponent(id)}`

export const customerUrl = (id: string): string => `/customers/${encodeURIComponent(id)}`
