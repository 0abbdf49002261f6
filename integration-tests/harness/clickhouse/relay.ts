import { once } from "node:events"
import { connect, createServer } from "node:net"
import type { AddressInfo, Socket } from "node:net"
import { LOOPBACK } from "../free-port"

/**
 * The way by which other shards reach a node's native port. Unlike a server, `clickhouse local` aborts when an idle
 * connection is reset, which a cancelled distributed query can cause. So this ends every connection in good order.
 */
export async function startRelay(nativePort: number): Promise<{ port: number; close(): void }> {
  const sockets = new Set<Socket>()
  const server = createServer({ noDelay: true }, (client) => {
    const node = connect({ port: nativePort, host: LOOPBACK, noDelay: true })
    for (const [from, to] of [
      [client, node],
      [node, client],
    ]) {
      sockets.add(from)
      from.pipe(to)
      from.on("error", () => {})
      from.on("close", () => {
        sockets.delete(from)
        // Closing a socket that has unread data would reset it.
        to.unpipe(from).resume().end()
      })
    }
  })
  await once(server.listen(0, LOOPBACK), "listening")
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
}
