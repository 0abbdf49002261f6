// Preloaded into a process: its wall clock is off by the milliseconds that the file CLOCK_SKEW_FILE holds.
// The file is read each time, so that all processes on one disk jump together, as they would on one machine.
const { openSync, readSync } = process.getBuiltinModule("node:fs")

const descriptor = openSync(process.env.CLOCK_SKEW_FILE, "r")
const skew = new Int32Array(1)
const realNow = Date.now

Date.now = () => {
  readSync(descriptor, skew, 0, skew.byteLength, 0)
  return realNow() + skew[0]
}
