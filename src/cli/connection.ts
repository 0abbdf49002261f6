import type { ConnectionOptions } from "../client/transport"

export const URL_HELP = "the Medusa server; its API key is read from MEDUSA_API_KEY"

export function connectionTo(url: string | undefined): ConnectionOptions {
  const apiKey = process.env.MEDUSA_API_KEY
  if (!url) throw new Error("Name the server with --url, such as --url http://localhost:9000")
  if (!apiKey)
    throw new Error(
      "Set MEDUSA_API_KEY to a secret API key (Settings > Secret API Keys in the dashboard). To import, a producer key is enough.",
    )
  return { url, apiKey, timeoutMs: 120_000 }
}

/** For an option that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}
