import fs from "node:fs"
import { expect, inject, it, onTestFinished } from "vitest"
import { HOST_LOGS, startChild } from "../harness/child"
import { buildPlugin } from "../harness/host"
import { createProject } from "../harness/host/project"
import { SUITES, SUITES_DIR, testUtilsEnv } from "../support/test-utils"

// Node's own runner ends nothing by force, so a handle left open keeps the process alive until the test times out.
it.each(Object.keys(SUITES))("a host's %s passes, and its process ends by itself", async (suite) => {
  const project = createProject(await buildPlugin())
  fs.cpSync(SUITES_DIR, project.dir, { recursive: true })

  const args = ["-r", "ts-node/register", "-r", "./globals.ts", "--test-reporter=tap", suite]
  const env = { ...process.env, ...testUtilsEnv(inject("postgresUrl")), ...SUITES[suite] }
  const child = startChild(process.execPath, args, { cwd: project.dir, env, echo: HOST_LOGS })
  onTestFinished(() => child.stop("SIGKILL").then(project.remove))

  expect(await child.exited, child.logs()).toEqual({ code: 0, signal: null })
  expect(child.logs()).toMatch(/^# pass [1-9]/m)
  expect(child.logs()).not.toMatch(/event\(s\) (stay in|could not be stored)/)
})
