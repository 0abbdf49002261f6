import { once } from "node:events"
import { createServer } from "node:http"
import type { IncomingMessage, ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { buffer } from "node:stream/consumers"
import { LOOPBACK } from "../free-port"
import { CLUSTER } from "./config"

const ON_CLUSTER = `ON CLUSTER '${CLUSTER}'`

/** Sends a request that a proxy has received to a server. */
export function forward(request: IncomingMessage, url: URL, body: Buffer | string): Promise<Response> {
  const headers = { authorization: request.headers.authorization! }
  return fetch(url, { method: "POST", body: body as BodyInit, headers })
}

export async function reply(response: ServerResponse, answer: Response): Promise<void> {
  const own = [...answer.headers].filter(([name]) => name.startsWith("x-clickhouse-"))
  const body = Buffer.from(await answer.arrayBuffer())
  response.writeHead(answer.status, Object.fromEntries(own)).end(body)
}

/**
 * A load balancer for the shards. `clickhouse local` runs neither `ON CLUSTER` nor replication, so such a
 * statement goes to every node, with plain `MergeTree` as its engine. Any other goes to one node, unchanged.
 */
export async function startFront(origins: string[]): Promise<{ origin: string; close(): void }> {
  let turn = 0
  async function send(request: IncomingMessage): Promise<Response> {
    const body = await buffer(request)
    const urls = origins.map((origin) => new URL(request.url!, origin))
    if (!body.includes(ON_CLUSTER)) return forward(request, urls[turn++ % urls.length], body)
    const local = `${body}`.replace(ON_CLUSTER, "").replace(/ReplicatedMergeTree\(.*?\)/, "MergeTree")
    const answers = await Promise.all(urls.map((url) => forward(request, url, local)))
    return answers.find((answer) => !answer.ok) ?? answers[0]
  }
  const server = createServer({ keepAliveTimeout: 30_000 }, (request, response) => {
    send(request)
      .then((answer) => reply(response, answer))
      .catch(() => response.destroy())
  })
  await once(server.listen(0, LOOPBACK), "listening")
  return {
    origin: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  }
}
