import { spawn } from "node:child_process"
import path from "node:path"
import { ROOT } from "../harness/paths"

export type CliRun = { code: number | null; stdout: string; stderr: string }
type CliOptions = { apiKey?: string; input?: string | Buffer; signal?: AbortSignal }

/** Runs `medusa-usage` from its source, in a process of its own. With a signal, its input stays open until it is killed. */
export function runCli(args: string[], { apiKey, input, signal }: CliOptions = {}): Promise<CliRun> {
  const child = spawn(process.execPath, ["--import", "tsx", path.join(ROOT, "src/cli/main.ts"), ...args], {
    cwd: ROOT,
    env: { ...process.env, MEDUSA_API_KEY: apiKey },
  })
  signal?.addEventListener("abort", () => child.kill("SIGKILL"))
  const run: CliRun = { code: null, stdout: "", stderr: "" }
  child.stdout.setEncoding("utf8").on("data", (text: string) => (run.stdout += text))
  child.stderr.setEncoding("utf8").on("data", (text: string) => (run.stderr += text))
  // The command may end without reading its input.
  child.stdin.on("error", () => {}).write(input ?? "")
  if (!signal) child.stdin.end()
  return new Promise((resolve) => child.on("close", (code) => resolve({ ...run, code })))
}
