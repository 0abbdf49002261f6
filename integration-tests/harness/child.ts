import { spawn, type SpawnOptions } from "node:child_process"
import { existsSync } from "node:fs"
import path from "node:path"
import { onExit } from "./on-exit"

/** Whether to print the output of Medusa processes as it comes. */
export const HOST_LOGS = Boolean(process.env.HOST_LOGS)

export interface Exit {
  code: number | null
  signal: NodeJS.Signals | null
}

export interface Child {
  pid: number
  /** Standard output and error so far, interleaved. */
  logs(): string
  running(): boolean
  exited: Promise<Exit>
  /** Signals the process and its children, and waits for their end. */
  stop(signal?: NodeJS.Signals): Promise<Exit>
}

export interface ChildOptions extends Pick<SpawnOptions, "cwd" | "env" | "uid" | "gid"> {
  /** Also prints the output as it comes. */
  echo?: boolean
}

/** Starts a program that does not outlive this process. */
export function startChild(command: string, args: string[], { echo, ...options }: ChildOptions = {}): Child {
  // A group of its own, so that one signal also reaches what it forks.
  const child = spawn(command, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] })
  let logs = ""
  let running = true

  const capture = (text: string) => {
    logs += text
    if (echo) process.stderr.write(text)
  }
  child.stdout.setEncoding("utf8").on("data", capture)
  child.stderr.setEncoding("utf8").on("data", capture)
  child.on("error", (error) => capture(error.message))

  const signalGroup = (signal: NodeJS.Signals) => {
    try {
      if (running && child.pid) process.kill(-child.pid, signal)
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error
    }
  }
  const cancelCleanup = onExit(() => signalGroup("SIGKILL"))
  const { promise: exited, resolve } = Promise.withResolvers<Exit>()
  child.on("close", (code, signal) => {
    running = false
    cancelCleanup()
    resolve({ code, signal })
  })

  return {
    pid: child.pid ?? NaN,
    logs: () => logs,
    running: () => running,
    exited,
    stop(signal = "SIGTERM") {
      signalGroup(signal)
      return exited
    },
  }
}

/** Runs a program to its end and returns its output, or throws with it. */
export async function run(command: string, args: string[], options?: ChildOptions): Promise<string> {
  return succeeded(startChild(command, args, options), `${path.basename(command)} ${args[0] ?? ""}`)
}

export async function succeeded(child: Child, name: string): Promise<string> {
  const { code, signal } = await child.exited
  if (code !== 0) throw new Error(`${name} failed (${signal ?? code}):\n${child.logs()}`)
  return child.logs()
}

export function findOnPath(program: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter)
  return folders.map((folder) => path.join(folder, program)).find((file) => existsSync(file))
}
