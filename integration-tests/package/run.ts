import { parseArgs } from "node:util"
import { startPostgres } from "../harness/postgres"
import { checkContents } from "./contents"
import { runMainJob } from "./main-job"
import { startRedis } from "./redis"
import { checkDashboard, installShop, type Shop, type ShopSpec } from "./shop"
import { gitUrl, tarball } from "./sources"
import { checkStandalone } from "./standalone"
import { runHostSuite } from "./test-suite"

const OLDEST = { medusa: "2.21.2", node: 20, react: "^18.3.1", manager: "npm" } as const
const NEWEST = { medusa: "2.23.1", node: 24, react: "^19.3.1", manager: "npm" } as const

let oldest: Promise<Shop> | undefined
let newest: Promise<Shop> | undefined
const fromTarball = async (spec: Omit<ShopSpec, "plugin">) =>
  installShop({ ...spec, plugin: await tarball() })
const oldestShop = () => (oldest ??= fromTarball(OLDEST))
const newestShop = () => (newest ??= fromTarball(NEWEST))

async function tryShop(shop: Shop, postgresUrl: string): Promise<void> {
  await runMainJob(shop, postgresUrl)
  checkDashboard(shop)
}

const CASES: Record<string, (postgresUrl: string) => Promise<void>> = {
  contents: async () => checkContents(await tarball()),
  standalone: async () => checkStandalone(await tarball()),
  "medusa-2.21": async (url) => tryShop(await oldestShop(), url),
  "medusa-2.23": async (url) => tryShop(await newestShop(), url),
  async redis(url) {
    const shop = await newestShop()
    const redis = await startRedis()
    try {
      await runMainJob(shop, url, redis.config)
      await redis.checkUsed()
    } finally {
      await redis.stop()
    }
  },
  jest: async (url) => runHostSuite(await oldestShop(), url),
  pnpm: async (url) => tryShop(await fromTarball({ ...NEWEST, manager: "pnpm" }), url),
  git: async (url) => tryShop(await installShop({ ...OLDEST, plugin: await gitUrl() }), url),
}

async function main(): Promise<void> {
  const { positionals } = parseArgs({ allowPositionals: true })
  const known = Object.keys(CASES)
  const unknown = positionals.find((name) => !known.includes(name))
  if (unknown) throw new Error(`There is no case "${unknown}". Choose from: ${known.join(", ")}`)

  const postgres = await startPostgres()
  for (const name of positionals.length > 0 ? positionals : known) {
    console.log(name)
    const started = performance.now()
    let verdict = "passed"
    try {
      await CASES[name](postgres.url)
    } catch (error) {
      console.error(error)
      verdict = "FAILED"
      process.exitCode = 1
    }
    console.log(`${name} ${verdict} in ${Math.round((performance.now() - started) / 1000)} s`)
  }
  await postgres.close()
}

main().catch((error: Error) => {
  console.error(error.message)
  process.exit(1)
})
