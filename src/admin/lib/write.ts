import { hashKey, useMutation } from "@tanstack/react-query"
import type { UseMutationResult } from "@tanstack/react-query"
import { useRefresh } from "./api"

/** What a write came to, as told by the server's answer: it may have been done before, in another tab or by a job. */
export type Outcome = { changed: boolean; message: string }

export const done = (message: string): Outcome => ({ changed: true, message })
export const unchanged = (message: string): Outcome => ({ changed: false, message })

/** Nothing was saved, for a reason that is already in the user's language. The form stays open. */
export class Refusal extends Error {}

export const isSame = (left: unknown, right: unknown): boolean => hashKey([left]) === hashKey([right])

/** A request that a person starts. It is sent once, at once, and every figure on the page is then read again. */
export function useWrite<Answer>(write: () => Promise<Answer>): UseMutationResult<Answer, Error, void> {
  const refresh = useRefresh()
  return useMutation({
    mutationFn: write,
    // By default an offline browser keeps the write, and sends it on reconnecting, long after its form was closed.
    networkMode: "always",
    onSuccess: refresh,
    // Not awaited, so that the error shows without waiting for reads that will probably fail too.
    onError: () => void refresh(),
  })
}
