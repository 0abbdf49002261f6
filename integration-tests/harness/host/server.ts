import { setTimeout as sleep } from "node:timers/promises"
import type { Child, Exit } from "../child"
import { LOOPBACK } from "../free-port"

export interface Answer<Body> {
  status: number
  headers: Headers
  /** Parsed when the answer is JSON, and text otherwise. */
  body: Body
}

export interface Host extends Child {
  url: string
  apiKey: string
  /** Sends the API key. A string or bytes go as they are, anything else as JSON. An undefined header is left out. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- callers assert on the shape
  request<Body = any>(
    method: string,
    path: string,
    body?: unknown,
    headers?: HeaderValues,
  ): Promise<Answer<Body>>
  waitForLog(pattern: string | RegExp): Promise<void>
  kill(): Promise<Exit>
}

type HeaderValues = Record<string, string | undefined>

const BOOT_TIMEOUT_MS = 180_000
const LOG_TIMEOUT_MS = 30_000

/** The flags of `medusa start` and `medusa develop` that `whenListening` expects. */
export const listenOn = (port: number): string[] => ["--host", LOOPBACK, "--port", String(port)]

/** Waits until the process listens. If it ends first, the error carries its logs. */
export async function whenListening(child: Child, port: number, apiKey: string): Promise<Host> {
  const url = `http://${LOOPBACK}:${port}`
  const host: Host = {
    ...child,
    url,
    apiKey,
    request: (method, path, body, headers) =>
      send(url + path, method, body, { authorization: `Basic ${btoa(`${apiKey}:`)}`, ...headers }),
    waitForLog: (pattern) => waitForLog(child, pattern, LOG_TIMEOUT_MS),
    kill: () => child.stop("SIGKILL"),
  }
  try {
    // `medusa develop` outlives a server that failed to boot, so the failure is read from the log too.
    await waitForLog(child, /Server is ready on port|Error starting server/, BOOT_TIMEOUT_MS)
    if (!child.logs().includes("Server is ready")) throw new Error(`Medusa did not start:\n${child.logs()}`)
    return host
  } catch (error) {
    await host.kill()
    throw error
  }
}

async function waitForLog(child: Child, pattern: string | RegExp, timeoutMs: number): Promise<void> {
  const deadline = Date.now() + timeoutMs
  const seen = () =>
    typeof pattern === "string" ? child.logs().includes(pattern) : pattern.test(child.logs())
  while (!seen()) {
    if (!child.running()) throw new Error(`Medusa ended before it logged ${pattern}:\n${child.logs()}`)
    if (Date.now() > deadline) throw new Error(`Medusa did not log ${pattern} in time:\n${child.logs()}`)
    await sleep(25)
  }
}

export async function send<Body>(
  url: string,
  method: string,
  body: unknown,
  given: HeaderValues,
): Promise<Answer<Body>> {
  const headers = new Headers(body === undefined ? {} : { "content-type": "application/json" })
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined) headers.delete(name)
    else headers.set(name, value)
  }
  const isRaw = typeof body === "string" || body instanceof Uint8Array
  const response = await fetch(url, { method, headers, body: isRaw ? body : JSON.stringify(body) })

  const text = await response.text()
  const isJson = text !== "" && response.headers.get("content-type")?.startsWith("application/json")
  return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text }
}
