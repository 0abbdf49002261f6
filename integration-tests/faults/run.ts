import { spawnSync } from "node:child_process"
import { parseArgs } from "node:util"
import { ROOT } from "../harness/paths"
import { runStorm } from "./storm"

const { values: flags } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    kills: { type: "string", default: "200" },
    events: { type: "string", default: "1000000" },
    only: { type: "string", multiple: true },
    "without-journal": { type: "boolean", default: false },
    "skip-scenarios": { type: "boolean", default: false },
  },
})

function positive(flag: "seed" | "kills" | "events"): number {
  if (!/^[1-9]\d*$/.test(flags[flag])) throw new Error(`--${flag} must be a positive whole number`)
  return Number(flags[flag])
}

/** The tests of single faults, with those that are too slow for `npm test`. */
function scenariosPass(): boolean {
  const files = [
    "shutdown.test",
    "exec.test",
    "outage.test",
    "faults.test",
    "memory.test",
    "order-kills.test",
  ]
  const args = ["vitest", "run", "--project", "module", "--project", "host", ...files]
  const env = { ...process.env, SLOW_FAULTS: "1" }
  return spawnSync("npx", args, { cwd: ROOT, env, stdio: "inherit" }).status === 0
}

async function main(): Promise<boolean> {
  const plan = { seed: positive("seed"), kills: positive("kills"), events: positive("events") }
  const log = (line: string): void => console.log(`${Math.round(performance.now() / 1000)} s  ${line}`)
  const { injected, unexpected, ...report } = await runStorm({
    ...plan,
    only: flags.only,
    withoutJournal: flags["without-journal"],
    log,
  })
  console.table(injected)
  console.table({ ...plan, ...report, unexpectedAnswers: unexpected.length })
  for (const answer of new Set(unexpected)) console.error(`Unexpected answer: ${answer}`)

  const { lost, countedTwice, strangers, wronglySetAside, misdated, totalOffBy } = report
  const broken = [lost, countedTwice, strangers, wronglySetAside, misdated, totalOffBy, unexpected.length]
  broken.push(report.overspent, report.callsMiscounted, report.balanceOffBy)
  const passed = broken.every((count) => count === 0)
  log(passed ? "The log matches the clients' record." : "FAILED")
  return passed && (flags["skip-scenarios"] || scenariosPass())
}

main().then(
  (passed) => process.exit(passed ? 0 : 1),
  (error) => {
    console.error(error)
    process.exit(1)
  },
)
