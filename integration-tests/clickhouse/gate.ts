import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { buffer } from "node:stream/consumers"
import { onTestFinished } from "vitest"
import { LOOPBACK } from "../harness/free-port"

/** "silent" keeps every request back until `release`, and "hold" every write. "unanswered" lets one in,  and cuts the connection for an answer. */
type Fault = "down" | "silent" | "hold" | "unanswered" | null

/** Stands in front of ClickHouse. Unlike a TCP proxy, it can deliver a request long after its sender has gone. */
export async function startGate(targetUrl: string) {
  const target = new URL(targetUrl)
  const held: (() => Promise<Response>)[] = []
  const gate = {
    url: "",
    fault: null as Fault,
    /** Added to every request. */
    settings: {} as Record<string, string>,
    held,
    async release() {
      for (const send of held.splice(0)) if (!(await send()).ok) throw new Error("A held insert failed")
    },
  }
  const server = createServer(async (request, response) => {
    const body = await buffer(request)
    const url = new URL(request.url!, target.origin)
    for (const [name, value] of Object.entries(gate.settings)) url.searchParams.set(name, value)
    const send = () =>
      fetch(url, { method: "POST", body, headers: { authorization: request.headers.authorization! } })
    const reply = async () => {
      const answer = await send()
      response.writeHead(answer.status).end(Buffer.from(await answer.arrayBuffer()))
      return answer
    }
    const isWrite = url.searchParams.get("query")?.startsWith("INSERT") || body.includes("ALTER TABLE")
    const fault = gate.fault === "down" || gate.fault === "silent" || isWrite ? gate.fault : null
    if (fault === "hold" || fault === "silent") return void held.push(reply)
    if (fault === "unanswered") await send()
    if (fault) return void response.destroy()
    await reply()
  })
  await once(server.listen(0, LOOPBACK), "listening")
  onTestFinished(() => void server.close().closeAllConnections())
  const { port } = server.address() as AddressInfo
  gate.url = `http://${target.username}:${target.password}@${LOOPBACK}:${port}${target.pathname}`
  return gate
}
