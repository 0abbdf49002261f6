import Medusa from "@medusajs/js-sdk"
import { useQuery, useQueryClient } from "@tanstack/react-query"
import type { UseQueryOptions, UseQueryResult } from "@tanstack/react-query"
import type { ListedSubject, SubjectPage, UsageSettings } from "../../contracts/overview"

// Medusa defines these when it builds the dashboard, so that requests sign in as the dashboard's own do.
declare const __BACKEND_URL__: string | undefined
declare const __AUTH_TYPE__: "session" | "jwt" | undefined
declare const __JWT_TOKEN_STORAGE_KEY__: string | undefined

export const sdk = new Medusa({
  baseUrl: __BACKEND_URL__ || "/",
  auth: { type: __AUTH_TYPE__ ?? "session", jwtTokenStorageKey: __JWT_TOKEN_STORAGE_KEY__ || undefined },
})

const ROOT = "/admin/usage"

// A form cannot be left while it waits, so a request that hangs has to end.
const LONGEST_WRITE_MS = 120_000

export type Query = Record<string, string | number | undefined>

export function get<Answer>(path: string, query?: Query): Promise<Answer> {
  return sdk.client.fetch(ROOT + path, { query })
}

export function post<Answer>(path: string, body: object = {}): Promise<Answer> {
  return sdk.client.fetch(ROOT + path, {
    method: "POST",
    body,
    signal: AbortSignal.timeout(LONGEST_WRITE_MS),
  })
}

export async function download(path: string, fileName: string): Promise<void> {
  const response = await sdk.client.fetch<Response>(ROOT + path, { headers: { accept: "*/*" } })
  const href = URL.createObjectURL(await response.blob())
  Object.assign(document.createElement("a"), { href, download: fileName }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

/** The HTTP status of a failed request, or undefined when no answer came. */
export const statusOf = (error: Error | null): number | undefined =>
  (error as { status?: number } | null)?.status

export function useUsage<Answer>(
  path: string,
  query?: Query,
  options?: Pick<UseQueryOptions<Answer>, "enabled" | "queryFn" | "refetchInterval" | "staleTime">,
): UseQueryResult<Answer> {
  return useQuery({
    queryKey: [ROOT, path, query],
    queryFn: () => get<Answer>(path, query),
    // The dashboard's default would show figures that are a minute and a half old.
    staleTime: 0,
    // By default a browser that is offline shows a skeleton for as long as it stays so.
    networkMode: "always",
    refetchOnReconnect: true,
    retry: (failures, error) => failures === 0 && (statusOf(error) ?? 500) >= 500,
    ...options,
  })
}

/** Reads every figure on the page again. */
export function useRefresh(): () => Promise<void> {
  const client = useQueryClient()
  return () => client.invalidateQueries({ queryKey: [ROOT] })
}

/** Reads again whatever failed on the page, since one outage fails it all. */
export function useRetry(): () => Promise<void> {
  const client = useQueryClient()
  return () =>
    client.refetchQueries({ queryKey: [ROOT], type: "active", predicate: ({ state }) => !!state.error })
}

export function useSettings(): UseQueryResult<UsageSettings> {
  return useUsage("/overview/settings", undefined, { staleTime: 60_000 })
}

type Meter = UsageSettings["meters"][number]

/** Looks a meter up. One that is not declared is a sum of whole units. */
export function useMeters(): (meter: string) => Meter {
  const declared = useSettings().data?.meters ?? []
  return (meter) =>
    declared.find((one) => one.meter === meter) ?? { meter, aggregation: "sum", unit: null, decimals: 0 }
}

export function useMeter(meter: string): Meter {
  return useMeters()(meter)
}

/** Null for an id that has no events, periods or subscription. */
export async function findSubject(subject: string): Promise<ListedSubject | null> {
  const { subjects } = await get<SubjectPage>("/overview/subjects", { search: subject, limit: 1 })
  return subjects.find((one) => one.subject === subject) ?? null
}

export function useListedSubject(subject: string): UseQueryResult<ListedSubject | null> {
  return useUsage("/overview/subjects", { subject }, { queryFn: () => findSubject(subject) })
}

export const backendUrl = (): string => new URL(__BACKEND_URL__ || "/", location.href).href.replace(/\/$/, "")
