import { execFile } from "node:child_process"
import { mkdtempDisposable } from "node:fs/promises"
import { tmpdir } from "node:os"
import path from "node:path"
import { promisify } from "node:util"
import { runInNewContext } from "node:vm"
import { afterAll, beforeAll, expect, test } from "vitest"
import { ROOT } from "../harness/paths"
import { readPage, samplesOf } from "../support/docs"
import { type App, createTestApp, type Host } from "../support/host"

const PAGE = "docs/tutorial.md"

// The first step installs the plugin and makes a key, which the test application has done already.
const steps = readPage(PAGE).split("\n## 2. ")[1]
const script = [...steps.matchAll(/```sh\n(.*?)```/gs)].map(([, commands]) => commands).join("")
const cliFromSource = `npx() { "$ROOT/node_modules/.bin/tsx" "$ROOT/src/cli/main.ts" "\${@:2}"; }`

let app: App
let host: Host

beforeAll(async () => {
  const [{ options }] = runInNewContext(`({ ${samplesOf(PAGE)[0].code} })`).plugins
  app = await createTestApp()
  host = await app.start({ options })
})
afterAll(() => app?.close())

test("the tutorial's commands print what their comments say", async () => {
  await using folder = await mkdtempDisposable(path.join(tmpdir(), "usage-tutorial-"))
  const { stdout } = await promisify(execFile)(
    "bash",
    ["-e", "-o", "pipefail", "-c", `${cliFromSource}\n${script}`],
    { cwd: folder.path, env: { ...process.env, ROOT, URL: host.url, MEDUSA_API_KEY: app.apiKey } },
  )

  const promised = [...script.matchAll(/^# (.*)/gm)].map(([, line]) => line)
  expect(stdout.trimEnd().split("\n")).toEqual(promised)
})
