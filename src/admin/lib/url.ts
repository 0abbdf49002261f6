import { useSearchParams } from "react-router-dom"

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

/** The id is no path segment, since it may be any text, ".." too. */
export const subjectUrl = (id: string, filters: Filters = {}): string =>
  `/usage/subjects/detail?${search({ id, ...filters })}`

export const periodUrl = (id: string): string => `/usage/periods/${id}`

export const periodsUrl = (subject: string): string => `/usage/periods?${search({ subject })}`

export const customerUrl = (id: string): string => `/customers/${encodeURIComponent(id)}`
