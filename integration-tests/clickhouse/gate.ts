import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { buffer } from "node:stream/consumers"
import { onTestFinished } from "vitest"
import { forward, reply } from "../harness/clickhouse/front"
import { LOOPBACK } from "../harness/free-port"

/**
 * "silent" keeps every request back until `release`, and "hold" every write. "unanswered" lets a write in, and cuts
 * the connection for an answer. "no quorum" refuses a write as a shard does that has lost most of its replicas.
 */
type Fault = "down" | "silent" | "hold" | "unanswered" | "no quorum" | null

const NO_QUORUM = "Code: 285. DB::Exception: Too few replicas are alive. (TOO_FEW_LIVE_REPLICAS)"

/** Stands in front of ClickHouse. Unlike a TCP proxy, it can deliver a request long after its sender has gone. */
export async function startGate(targetUrl: string) {
  const target = new URL(targetUrl)
  const held: (() => Promise<Response>)[] = []
  const gate = {
    url: "",
    fault: null as Fault,
    /** Added to every request. */
    settings: {} as Record<string, string>,
    /** Added to every request that does not set them itself, as a profile's settings are. */
    profile: {} as Record<string, string>,
    /** As ClickHouse counts them. */
    rowsRead: 0,
    held,
    async release() {
      for (const send of held.splice(0)) if (!(await send()).ok) throw new Error("A held insert failed")
    },
  }
  const server = createServer(async (request, response) => {
    const body = await buffer(request)
    const url = new URL(request.url!, target.origin)
    const settings = { ...gate.profile, ...Object.fromEntries(url.searchParams), ...gate.settings }
    url.search = `${new URLSearchParams(settings)}`
    const send = () => forward(request, url, body)
    const relay = async () => {
      const answer = await send()
      gate.rowsRead += Number(JSON.parse(answer.headers.get("x-clickhouse-summary") ?? "{}").read_rows ?? 0)
      await reply(response, answer)
      return answer
    }
    const isWrite = url.searchParams.get("query")?.startsWith("INSERT") || body.includes("ALTER TABLE")
    const fault = gate.fault === "down" || gate.fault === "silent" || isWrite ? gate.fault : null
    if (fault === "hold" || fault === "silent") return void held.push(relay)
    if (fault === "no quorum") return void response.writeHead(500).end(NO_QUORUM)
    if (fault === "unanswered") await send()
    if (fault) return void response.destroy()
    await relay().catch(() => response.destroy())
  })
  await once(server.listen(0, LOOPBACK), "listening")
  onTestFinished(() => void server.close().closeAllConnections())
  const { port } = server.address() as AddressInfo
  gate.url = `http://${target.username}:${target.password}@${LOOPBACK}:${port}${target.pathname}`
  return gate
}
