import { once } from "node:events"
import { type AddressInfo, connect, createServer } from "node:net"

export const LOOPBACK = "127.0.0.1"

/**
 * A port for a server that may take many seconds to listen. A connection that this side closed leaves it in
 * TIME_WAIT for a minute, in which Linux hands it to nobody else and a server can still ask for it by number.
 */
export async function freePort(): Promise<number> {
  const server = createServer((socket) => socket.end()).listen(0, LOOPBACK)
  await once(server, "listening")
  const { port } = server.address() as AddressInfo
  await once(connect(port, LOOPBACK).resume(), "close")
  await once(server.close(), "close")
  return port
}
