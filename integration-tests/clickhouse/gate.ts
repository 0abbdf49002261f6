import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { buffer } from "node:stream/consumers"
import { onTestFinished } from "vitest"
import { LOOPBACK } from "../../scripts/lib/free-port"

/** "hold" keeps an insert back until `release`. "unanswered" lets it in, and cuts the connection for an answer. */
type Fault = "down" | "hold" | "unanswered" | null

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
    const fault = gate.fault === "down" || body.includes("INSERT INTO") ? gate.fault : null
    if (fault === "hold") return void held.push(send)
    if (fault === "unanswered") await send()
    if (fault) return void response.destroy()
    const answer = await send()
    response.writeHead(answer.status).end(Buffer.from(await answer.arrayBuffer()))
  })
  await once(server.listen(0, LOOPBACK), "listening")
  onTestFinished(() => void server.close().closeAllConnections())
  const { port } = server.address() as AddressInfo
  gate.url = `http://${target.username}:${target.password}@${LOOPBACK}:${port}${target.pathname}`
  return gate
}
