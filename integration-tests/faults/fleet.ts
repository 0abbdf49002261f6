import fs from "node:fs"
import path from "node:path"
import type { Child } from "../harness/child"
import { freePort } from "../harness/free-port"
import type { App, Host } from "../harness/host"
import { listenOn, whenListening } from "../harness/host/server"
import type { Proxy } from "../support/proxy"

export const PATIENCE_MS = 300_000

// A full disk sends no signal. The limit that stands in for it does, and a library of Medusa's exits on that.
const SURVIVE_FILE_SIZE_LIMIT = `--import data:text/javascript,process.on('SIGXFSZ',()=>{})`

const SKEWABLE_CLOCK = `--require ${JSON.stringify(path.join(__dirname, "skewed-clock.cjs"))}`

const skewFile = (app: App): string => path.join(app.dir, ".clock-skew")

/** Sets the wall clock of every member against the database's. */
export function skewClocks(app: App, ms: number): void {
  // In place, since a file that was emptied first would show no skew for a moment.
  fs.writeFileSync(skewFile(app), Int32Array.of(ms), { flag: fs.existsSync(skewFile(app)) ? "r+" : "w" })
}

const compileCache = (app: App): NodeJS.ProcessEnv => ({
  NODE_COMPILE_CACHE: path.join(app.dir, ".compiled"),
})

/** This shortens every later boot. Only a process that is not killed writes the cache. */
export async function fillCompileCache(app: App): Promise<void> {
  await (await app.start({ env: compileCache(app) })).stop()
}

/** One place in the fleet. As under a supervisor, a process that ends is started again. */
export class Member {
  /** Null while it boots or stops. */
  host: Host | null = null
  boots = 0
  /** Settles when the member is retired, and rejects if a process ends unasked. */
  readonly supervised: Promise<void>
  private child!: Child
  private endExpected = false
  private retired = false

  constructor(
    private readonly app: App,
    /** Its own way to the database. */
    readonly proxy: Proxy,
    private readonly setup: { workerMode: "shared" | "server"; withoutJournal: boolean },
    /** Makes it a container with no volume: its journal is here, in memory, and its `flushMode` is the default. */
    readonly ownFolder?: string,
  ) {
    this.supervised = this.supervise()
  }

  async end(signal: NodeJS.Signals): Promise<void> {
    this.host = null
    this.endExpected = true
    await this.child.stop(signal)
  }

  async retire(): Promise<void> {
    this.retired = true
    await this.end("SIGKILL")
  }

  private async supervise(): Promise<void> {
    for (let port = await freePort(); !this.retired; port = await freePort()) {
      const child = (this.child = this.boot(port))
      this.endExpected = false
      const host = await whenListening(child, port, this.app.apiKey).catch(() => null)
      if (!this.endExpected) this.host = host
      const { code, signal } = await child.exited
      this.host = null
      // Medusa does not boot without its database.
      if (host && !this.endExpected)
        throw new Error(`A process ended by itself (${signal ?? code}):\n${child.logs().slice(-4000)}`)
    }
  }

  private boot(port: number): Child {
    const { app, proxy, setup } = this
    this.boots++
    const journalThatNobodyReads = path.join(app.dir, `.journal-${proxy.port}-${this.boots}`)
    const usual = this.ownFolder ? { journalDir: this.ownFolder, flushMode: undefined } : {}
    return app.cli(["start", ...listenOn(port)], {
      databaseUrl: proxy.url,
      workerMode: setup.workerMode,
      options: setup.withoutJournal ? { journalDir: journalThatNobodyReads } : usual,
      env: {
        ...compileCache(app),
        CLOCK_SKEW_FILE: skewFile(app),
        NODE_OPTIONS: `${SURVIVE_FILE_SIZE_LIMIT} ${SKEWABLE_CLOCK}`,
      },
    })
  }
}
