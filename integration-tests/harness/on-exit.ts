import { constants } from "node:os"

const cleanups = new Set<() => void>()
let listening = false

/** Runs a synchronous cleanup when the process ends, by a signal too. Returns what cancels it. */
export function onExit(cleanup: () => void): () => void {
  if (!listening) listen()
  cleanups.add(cleanup)
  return () => void cleanups.delete(cleanup)
}

function listen(): void {
  listening = true
  process.on("exit", runCleanups)
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      // Not left to the exit event: Vitest's workers replace process.exit with a function that throws.
      runCleanups()
      process.removeAllListeners(signal)
      process.exitCode = 128 + constants.signals[signal]
      process.kill(process.pid, signal)
    })
  }
  // A test runner that is signalled leaves its workers running, and tells them nothing.
  if (process.connected) {
    setInterval(() => process.connected || process.kill(process.pid, "SIGHUP"), 250).unref()
  }
}

// Newest first: servers end before their database, and databases before their cluster.
function runCleanups(): void {
  for (const cleanup of [...cleanups].reverse()) {
    cleanups.delete(cleanup)
    try {
      cleanup()
    } catch (error) {
      console.error(error)
    }
  }
}
