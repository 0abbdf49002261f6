import { useEffect, useState } from "react"

const LONGEST_WAIT_MS = 60_000

/** Whether `instant` has come, rendering again when it does. */
export function useHasPassed(instant: string): boolean {
  const [checks, setChecks] = useState(0)
  const left = Date.parse(instant) - Date.now()
  useEffect(() => {
    if (left <= 0) return
    const timer = setTimeout(() => setChecks(checks + 1), Math.min(left, LONGEST_WAIT_MS))
    return () => clearTimeout(timer)
  }, [left, checks])
  return left <= 0
}
