import { randomBytes } from "node:crypto"
import { ClickHouseLogLevel, createClient } from "@clickhouse/client"
import { CLUSTER, DATABASE_PREFIX } from "./clickhouse/config"
import type { Profile } from "./clickhouse/config"
import { startFront } from "./clickhouse/front"
import { startNode } from "./clickhouse/node"
import type { ClickHouseNode } from "./clickhouse/node"
import { startRelay } from "./clickhouse/relay"
import { freePort } from "./free-port"

export interface ClickHouseDatabase {
  /** The provider's options. The URL has the sink's credentials, and the database as its path. */
  options: { url: string; cluster?: string }
  /** Asks the first server, as its administrator. */
  query<Row>(sql: string): Promise<Row[]>
  /** Each server's own answer. */
  queryEach<Row>(sql: string): Promise<Row[][]>
  /** Runs on every server. */
  command(sql: string): Promise<void>
  drop(): Promise<void>
}

export interface ClickHouseServer {
  nodes: ClickHouseNode[]
  /** Makes an empty scratch database. */
  createDatabase(): Promise<ClickHouseDatabase>
  close(): Promise<void>
}

/** One server for each entry, with these settings in the profile of the sink's user. Several are shards. */
export type Layout = Profile[]

/** Without a layout, the server of CLICKHOUSE_URL when that is set, or else one that is started here. */
export async function startClickHouse(layout?: Layout): Promise<ClickHouseServer> {
  const given = process.env.CLICKHOUSE_URL
  if (layout || !given) return startServers(layout ?? [{}])
  return { nodes: [], createDatabase: () => createDatabase([given], { url: given }), close: async () => {} }
}

async function startServers(layout: Layout): Promise<ClickHouseServer> {
  const password = randomBytes(12).toString("hex")
  const urlOf = (username: string, origin: string): string =>
    Object.assign(new URL(origin), { username, password }).href
  const ports = await Promise.all(layout.map(freePort))
  const relays = ports.length > 1 ? await Promise.all(ports.map(startRelay)) : []
  // A node knows its own shard by its port.
  const shardPortsOf = (own: number): number[] =>
    relays.map(({ port }, index) => (index === own ? ports[own] : port))
  const nodes = await Promise.all(
    layout.map((profile, index) =>
      startNode({ password, shardPorts: shardPortsOf(index), profile }, ports[index]),
    ),
  )
  const origins = nodes.map(({ origin }) => origin)
  const front = nodes.length > 1 ? await startFront(origins) : null
  const options = { url: urlOf("usage", front?.origin ?? origins[0]), ...(front && { cluster: CLUSTER }) }
  const adminUrls = origins.map((origin) => urlOf("admin", origin))
  return {
    nodes,
    createDatabase: () => createDatabase(adminUrls, options),
    async close() {
      front?.close()
      await Promise.all(nodes.map((node) => node.close()))
      for (const relay of relays) relay.close()
    },
  }
}

async function ask<Row>(url: string, query: string): Promise<Row[]> {
  await using client = createClient({ url, request_timeout: 600_000, log: { level: ClickHouseLogLevel.OFF } })
  if (query.startsWith("SELECT")) return await (await client.query({ query, format: "JSONEachRow" })).json()
  await client.command({ query })
  return []
}

async function createDatabase(
  adminUrls: string[],
  options: ClickHouseDatabase["options"],
): Promise<ClickHouseDatabase> {
  const name = `${DATABASE_PREFIX}${randomBytes(6).toString("hex")}`
  const inside = (url: string): string => new URL(`/${name}`, url).href
  const askEach = <Row>(sql: string): Promise<Row[][]> =>
    Promise.all(adminUrls.map((url) => ask<Row>(inside(url), sql)))
  await Promise.all(adminUrls.map((url) => ask(url, `CREATE DATABASE ${name}`)))
  return {
    options: { ...options, url: inside(options.url) },
    query: (sql) => ask(inside(adminUrls[0]), sql),
    queryEach: askEach,
    command: async (sql) => void (await askEach(sql)),
    drop: async () => void (await askEach(`DROP DATABASE ${name} SYNC`)),
  }
}
