import type { UsageErrorType } from "../core/errors"

export type ConnectionOptions = {
  /** The Medusa server, such as "https://shop.example.com". */
  url: string
  /** A producer key, which can only record and decide, or a secret API key. */
  apiKey: string
  /** How long one attempt may take. */
  timeoutMs?: number
  /** How long after its start a call may begin another attempt. */
  retryForMs?: number
  fetch?: typeof fetch
}

export class UsageClientError extends Error {
  override readonly name = "UsageClientError"
  /** The HTTP status, or null when the server did not answer or was not asked. */
  readonly status: number | null
  readonly retryAfterMs: number

  constructor(
    readonly type: UsageErrorType | "unauthorized" | "unexpected",
    message: string,
    details: { status?: number; retryAfterMs?: number; cause?: unknown } = {},
  ) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause })
    this.status = details.status ?? null
    this.retryAfterMs = details.retryAfterMs ?? 0
  }
}

const FIRST_BACKOFF_MS = 100
const MAX_BACKOFF_MS = 5_000

/** The header holds seconds or an HTTP date. */
function retryAfterMs(header: string | null): number {
  if (!header) return 0
  return Math.max(0, /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0
}

function errorType(status: number, stated: unknown): UsageClientError["type"] {
  if (status >= 500 || status === 408 || status === 429) return "unavailable"
  if (status === 401 || status === 403) return "unauthorized"
  if (status === 413) return "too_large"
  return stated === "invalid_data" || stated === "not_allowed" || stated === "not_found"
    ? stated
    : "unexpected"
}

async function errorOf(response: Response, url: string): Promise<UsageClientError> {
  const { status, headers } = response
  const body = (await response.json().catch(() => null)) as { type?: unknown; message?: unknown } | null
  const type = errorType(status, body?.type)
  const location = headers.get("location")
  const stated = typeof body?.message === "string" ? body.message : undefined
  const advice = (status === 403 && stated) || "It must be a producer key or a secret key that is not revoked"
  const message =
    type === "unauthorized"
      ? `${url} refused the API key (${status}). ${advice}.`
      : (stated ?? `${url} answered ${status}${location ? `, and points to ${location}` : ""}`)
  return new UsageClientError(type, message, {
    status,
    retryAfterMs: retryAfterMs(headers.get("retry-after")),
  })
}

/** Requests under /admin/usage. It retries every one, so each must be safe to repeat. */
export class Transport {
  private readonly base: string

  constructor(private readonly options: ConnectionOptions) {
    if (!/^https?:\/\/[^@?#]+$/i.test(options.url) || !URL.canParse(options.url)) {
      throw new UsageClientError(
        "invalid_data",
        'url: must be the server\'s address, such as "http://localhost:9000"',
      )
    }
    if (!/^[!-~]+$/.test(options.apiKey?.trim() ?? "")) {
      throw new UsageClientError(
        "invalid_data",
        'apiKey: must be a producer key ("uk_…") or a secret API key ("sk_…")',
      )
    }
    this.base = `${options.url.replace(/\/*(\/admin\/usage\/*)?$/, "")}/admin/usage`
  }

  /** A GET, or a POST of JSON text. */
  json<Answer>(path: string, body?: string): Promise<Answer> {
    return this.retrying(path, body, async (response) => {
      if (response.headers.get("content-type")?.includes("json")) return (await response.json()) as Answer
      const message = `${this.base} did not answer with JSON. Is it a Medusa server with this plugin?`
      throw new UsageClientError("unexpected", message, { status: response.status })
    })
  }

  stream(path: string): Promise<ReadableStream<Uint8Array>> {
    return this.retrying(path, undefined, async (response) => response.body!)
  }

  private async retrying<Answer>(
    path: string,
    body: string | undefined,
    read: (response: Response) => Promise<Answer>,
  ): Promise<Answer> {
    const deadline = Date.now() + (this.options.retryForMs ?? 30_000)
    for (let backoff = FIRST_BACKOFF_MS; ; backoff = Math.min(backoff * 2, MAX_BACKOFF_MS)) {
      try {
        return await this.attempt(path, body, read)
      } catch (thrown) {
        const error = thrown instanceof UsageClientError ? thrown : this.unanswered(thrown as Error)
        const waitMs = error.retryAfterMs + backoff * (0.5 + Math.random() / 2)
        if (error.type !== "unavailable" || Date.now() + waitMs > deadline) throw error
        await new Promise((resolve) => setTimeout(resolve, waitMs))
      }
    }
  }

  private async attempt<Answer>(
    path: string,
    body: string | undefined,
    read: (response: Response) => Promise<Answer>,
  ): Promise<Answer> {
    const { apiKey, timeoutMs = 30_000, fetch: send = fetch } = this.options
    const abort = new AbortController()
    const timer = setTimeout(() => abort.abort(new Error(`timed out after ${timeoutMs} ms`)), timeoutMs)
    try {
      const response = await send(this.base + path, {
        method: body === undefined ? "GET" : "POST",
        headers: {
          "x-medusa-access-token": apiKey.trim(),
          ...(body && { "content-type": "application/json" }),
        },
        body,
        // A redirect would hand the key to another host, and turn a POST into a GET.
        redirect: "manual",
        signal: abort.signal,
      })
      if (!response.ok) throw await errorOf(response, this.base)
      return await read(response)
    } finally {
      clearTimeout(timer)
    }
  }

  private unanswered(cause: Error): UsageClientError {
    const reason = (cause.cause as Error | undefined)?.message || cause.message
    return new UsageClientError("unavailable", `No answer from ${this.base}: ${reason}`, { cause })
  }
}
