import Medusa from "@medusajs/js-sdk"
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query"
import type { UseMutationResult, UseQueryOptions, UseQueryResult } from "@tanstack/react-query"
import type { UsageSettings } from "../../contracts/overview"

// Medusa defines these when it builds the dashboard, so that requests sign in as the dashboard's own do.
declare const __BACKEND_URL__: string | undefined
declare const __AUTH_TYPE__: "session" | "jwt" | undefined
declare const __JWT_TOKEN_STORAGE_KEY__: string | undefined

const sdk = new Medusa({
  baseUrl: __BACKEND_URL__ || "/",
  auth: { type: __AUTH_TYPE__ ?? "session", jwtTokenStorageKey: __JWT_TOKEN_STORAGE_KEY__ || undefined },
})

const ROOT = "/admin/usage"

export type Query = Record<string, string | number | undefined>

export function get<Answer>(path: string, query?: Query): Promise<Answer> {
  return sdk.client.fetch(ROOT + path, { query })
}

export function post<Answer>(path: string, body: object = {}): Promise<Answer> {
  return sdk.client.fetch(ROOT + path, { method: "POST", body })
}

export async function download(path: string, fileName: string): Promise<void> {
  const response = await sdk.client.fetch<Response>(ROOT + path, { headers: { accept: "*/*" } })
  const href = URL.createObjectURL(await response.blob())
  Object.assign(document.createElement("a"), { href, download: fileName }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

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
    retry: (failures, error) => failures === 0 && ((error as { status?: number }).status ?? 500) >= 500,
    ...options,
  })
}

/** A write, after which every figure on the page is read again. */
export function useWrite<Answer>(write: () => Promise<Answer>): UseMutationResult<Answer, Error, void> {
  const client = useQueryClient()
  return useMutation({ mutationFn: write, onSettled: () => client.invalidateQueries({ queryKey: [ROOT] }) })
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

export function useMeter(meter: string): UsageSettings["meters"][number] {
  const declared = useSettings().data?.meters.find((one) => one.meter === meter)
  return declared ?? { meter, aggregation: "sum", unit: null, decimals: 0 }
}

export const backendUrl = (): string => new URL(__BACKEND_URL__ || "/", location.href).href.replace(/\/$/, "")
