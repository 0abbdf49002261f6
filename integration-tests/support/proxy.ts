import { type AddressInfo, connect, createServer, type Socket } from "node:net"
import { LOOPBACK } from "../harness/free-port"

/** A TCP proxy in front of a server on this machine, which breaks the way that networks do. */
export interface Proxy {
  /** The given URL with the proxy's port. */
  url: string
  port: number
  /** Resets the open connections, and every new one. */
  refuse(): void
  /** Holds back every byte in both directions, and closes nothing. */
  silence(): void
  /** Silences the connections that are open now, for good. New ones work, as after a failover. */
  silenceOpenConnections(): void
  /** Adds this much to every round trip. */
  delay(ms: number): void
  /** Resolves as the next request that holds `text` passes. It replaces a `dropAnswerTo` that still waits. */
  sees(text: string | RegExp): Promise<void>
  /** Lets the next request that holds `text` through, and resets its connection in place of the answer. */
  dropAnswerTo(text: string | RegExp): Promise<void>
  /** Ends `refuse`, `silence` and `delay`. What was held back arrives late. */
  restore(): void
  close(): Promise<void>
}

type Link = { sockets: Socket[]; held: (() => void)[]; dead: boolean }

export async function startProxy(targetUrl: string): Promise<Proxy> {
  const url = new URL(targetUrl)
  if (![LOOPBACK, "localhost"].includes(url.hostname)) throw new Error("The proxy is for loopback only")
  const targetPort = Number(url.port || 5432)
  const links = new Set<Link>()
  let mode: "pass" | "refuse" | "silent" = "pass"
  let delayMs = 0
  let trap: { text: string | RegExp; drops: boolean; sprung(): void } | null = null

  const reset = (link: Link): void => {
    links.delete(link)
    for (const socket of link.sockets) socket.destroy()
  }

  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    if (mode === "refuse") return void client.on("error", () => {}).resetAndDestroy()
    const upstream = connect({ host: LOOPBACK, port: targetPort, noDelay: true, allowHalfOpen: true })
    const link: Link = { sockets: [client, upstream], held: [], dead: false }
    links.add(link)
    let onAnswer: (() => void) | null = null
    let delayed: Promise<unknown> | null = null

    const forward = (step: () => void): void => {
      if (link.dead) return
      if (mode === "silent") link.held.push(step)
      else step()
    }
    // Chained, so that bytes keep their order when the delay changes.
    const forwardLate = (step: () => void): void => {
      if (delayMs === 0 && !delayed) return forward(step)
      const due = new Promise((resolve) => setTimeout(resolve, delayMs))
      delayed = Promise.all([delayed, due]).then(() => forward(step))
    }

    client.on("data", (bytes) => {
      forward(() => upstream.write(bytes))
      if (!trap || !holds(bytes, trap.text)) return
      if (trap.drops) onAnswer = trap.sprung
      else trap.sprung()
      trap = null
    })
    upstream.on("data", (bytes) => {
      if (!onAnswer) return forwardLate(() => client.write(bytes))
      reset(link)
      onAnswer()
    })
    client.on("end", () => forward(() => upstream.end()))
    upstream.on("end", () => forwardLate(() => client.end()))
    client.on("error", () => {}).on("close", () => forward(() => reset(link)))
    upstream.on("error", () => forwardLate(() => reset(link)))
  })
  await new Promise<void>((resolve) => server.listen(0, LOOPBACK, resolve))
  const { port } = server.address() as AddressInfo
  url.host = `${LOOPBACK}:${port}`

  return {
    url: url.href,
    port,
    refuse() {
      mode = "refuse"
      links.forEach(reset)
    },
    silence: () => void (mode = "silent"),
    silenceOpenConnections: () => links.forEach((link) => (link.dead = true)),
    delay: (ms) => void (delayMs = ms),
    sees: (text) => new Promise((sprung) => (trap = { text, drops: false, sprung })),
    dropAnswerTo: (text) => new Promise((sprung) => (trap = { text, drops: true, sprung })),
    restore() {
      mode = "pass"
      delayMs = 0
      for (const link of links) for (const step of link.held.splice(0)) step()
    },
    close() {
      links.forEach(reset)
      return new Promise((resolve) => server.close(() => resolve()))
    },
  }
}

function holds(bytes: Buffer, text: string | RegExp): boolean {
  return typeof text === "string" ? bytes.includes(text) : text.test(bytes.toString("latin1"))
}
