import { writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { cached, sharedCacheDir } from "../cache"
import { run, startChild } from "../child"
import { freePort, LOOPBACK } from "../free-port"
import { createScratch } from "../scratch"
import { configXml } from "./config"
import type { NodeConfig } from "./config"

const CHDB_VERSION = "3.4.0"

// The listeners last as long as the query does.
const SERVE = `SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;
  SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null`

export interface ClickHouseNode {
  origin: string
  /** Kills the process, and keeps its files. */
  stop(): Promise<void>
  start(): Promise<void>
  close(): Promise<void>
}

function libraryIn(dir: string): string {
  return createRequire(path.join(dir, "index.js"))("chdb/libchdb").libchdbPath()
}

/** Half a gigabyte, so it is no dependency of the package. */
async function installLibrary(): Promise<string> {
  const home = await cached(path.join(sharedCacheDir(), `chdb-${CHDB_VERSION}`), async (dir) => {
    console.error(`Installing chdb ${CHDB_VERSION}`)
    const flags = ["--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "--legacy-peer-deps"]
    await run("npm", ["install", ...flags, `chdb@${CHDB_VERSION}`], { cwd: dir })
    // The library is an optional dependency, whose failed download npm passes over.
    libraryIn(dir)
  })
  return libraryIn(home)
}

/** ClickHouse in a process of its own, with its own HTTP and native listeners. */
export async function startNode(config: NodeConfig, nativePort: number): Promise<ClickHouseNode> {
  const library = await installLibrary()
  const { dir, remove } = createScratch("clickhouse")
  const file = path.join(dir, "config.xml")
  writeFileSync(file, configXml(file, config))
  const httpPort = await freePort()
  const origin = `http://${LOOPBACK}:${httpPort}`
  const flags = [
    `--config-file=${file}`,
    `--path=${path.join(dir, "data")}`,
    `--listen_host=${LOOPBACK}`,
    `--http_port=${httpPort}`,
    `--tcp_port=${nativePort}`,
    `--query=${SERVE}`,
  ]

  async function launch(): Promise<() => Promise<unknown>> {
    const child = startChild(process.execPath, [path.join(__dirname, "local.mts"), library, ...flags], {
      cwd: dir,
    })
    while (!(await fetch(`${origin}/ping`).catch(() => null))?.ok) {
      if (!child.running()) throw new Error(`ClickHouse did not start:\n${child.logs()}`)
      await sleep(50)
    }
    void child.exited.then(({ code, signal }) => {
      if (signal !== "SIGKILL") console.error(`ClickHouse stopped (${signal ?? code}):\n${child.logs()}`)
    })
    return () => child.stop("SIGKILL")
  }

  let kill = await launch()
  return {
    origin,
    stop: async () => void (await kill()),
    start: async () => void (kill = await launch()),
    close: () => kill().then(remove),
  }
}
