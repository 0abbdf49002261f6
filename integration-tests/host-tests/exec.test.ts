import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest"
import { run } from "../harness/child"
import { startPrivateCluster } from "../harness/postgres"
import { type App, createTestApp } from "../support/host"
import { journalFiles } from "../support/journal"
import { rowsOf } from "../support/outage"
import { startProxy } from "../support/proxy"
import { SLOW } from "../support/slow"
import { until } from "../support/until"

const SCRIPT = "src/scripts/record.ts"
const sources = [path.join(__dirname, "fixtures/exec")]

let app: App
beforeAll(async () => void (app = await createTestApp({ sources })))
afterAll(() => app.close())

it("has a script's events in the database when the command ends, also those that waited for room", async () => {
  const { code, logs } = await app.exec(SCRIPT, { args: ["ends"], options: { maxBufferedEvents: 1_000 } })
  expect(code, logs).toBe(0)
  expect(await rowsOf(app.databaseUrl, "ends")).toBe(1_499)
  expect(journalFiles(app.journalDir)).toEqual([])
})

it("fails and keeps the journal if the database is gone by then, and a script that throws still delivers", async () => {
  const proxy = await startProxy(app.databaseUrl)
  onTestFinished(proxy.close)
  const options = { flushIntervalMs: 60_000, maxBufferedEvents: 1_000 }
  const child = app.cli(["exec", SCRIPT, "gone", "pause"], { databaseUrl: proxy.url, options })
  await until("the script pauses", () => child.logs().includes("Paused"), 120_000)
  proxy.refuse()
  process.kill(child.pid, "SIGUSR2")
  expect((await child.exited).code).toBe(1)
  expect(child.logs()).toContain("1499 event(s) could not be stored at exit")
  expect(await rowsOf(app.databaseUrl, "gone")).toBe(0)

  expect((await app.exec(SCRIPT, { args: ["throws", "throw"] })).code).toBe(1)
  expect(await rowsOf(app.databaseUrl, "gone")).toBe(1_499)
  expect(await rowsOf(app.databaseUrl, "throws")).toBe(1_499)
})

it("loads, at the end, a sink that the project has in TypeScript", async () => {
  const file = path.join(app.dir, "sink.txt")
  const providers = [{ resolve: "./src/modules/file-sink", id: "file", options: { file } }]
  const options = { providers, meters: { filed: { sink: "file" } }, batchSize: 10_000 }
  const { code, logs } = await app.exec(SCRIPT, { args: ["typescript", "return", "filed"], options })
  expect(code, logs).toBe(0)
  expect(new Set(fs.readFileSync(file, "utf8").trim().split("\n")).size).toBe(1_499)
})

it.runIf(SLOW)("reaches a database whose certificate the config gives as bytes", async () => {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "usage-tls-"))
  onTestFinished(() => fs.rmSync(home, { recursive: true }))
  const [key, certificate] = ["server.key", "server.crt"].map((name) => path.join(home, name))
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
  await run("openssl", [
    "req",
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    ...subject,
    "-keyout",
    key,
    "-out",
    certificate,
  ])
  const cluster = await startPrivateCluster()
  onTestFinished(cluster.close)
  const { uid, gid } = fs.statSync(cluster.dataDir)
  for (const file of [key, certificate]) {
    const copy = path.join(cluster.dataDir, path.basename(file))
    fs.copyFileSync(file, copy)
    fs.chownSync(copy, uid, gid)
  }
  fs.appendFileSync(path.join(cluster.dataDir, "postgresql.conf"), "ssl = on\n")
  await cluster.restart()

  const secured = await createTestApp({ sources, postgresUrl: cluster.url })
  onTestFinished(secured.close)
  const config = path.join(secured.dir, "medusa-config.ts")
  const ssl = `{ ca: require("node:fs").readFileSync(${JSON.stringify(certificate)}) }`
  const withTls = `databaseDriverOptions: { connection: { ssl: ${ssl} } }, databaseUrl:`
  fs.writeFileSync(config, fs.readFileSync(config, "utf8").replace("databaseUrl:", withTls))
  const { code, logs } = await secured.exec(SCRIPT, { args: ["tls"] })
  expect(code, logs).toBe(0)
  expect(await rowsOf(secured.databaseUrl, "tls")).toBe(1_499)
})
