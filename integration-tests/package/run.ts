import { parseArgs } from "node:util"
import { startPostgres, WITHOUT_SYNC } from "../harness/postgres"
import { checkContents } from "./contents"
import { runMainJob } from "./main-job"
import { startRedis } from "./redis"
import { checkDashboard, installShop, type Shop } from "./shop"
import { gitUrl, tarball } from "./sources"
import { checkStandalone } from "./standalone"
import { runHostSuite } from "./test-suite"

// An install takes minutes, so the cases that need any shop take the one that is there.
let shared: Promise<Shop> | undefined
const newShop = (source: Promise<string>) => (shared = source.then((plugin) => installShop(plugin)))
const anyShop = () => shared ?? newShop(tarball())

async function tryShop(shop: Shop, postgresUrl: string): Promise<void> {
  await runMainJob(shop, postgresUrl)
  checkDashboard(shop)
}

const CASES: Record<string, (postgresUrl: string) => Promise<void>> = {
  contents: async () => checkContents(await tarball()),
  standalone: async () => checkStandalone(await tarball()),
  tarball: async (url) => tryShop(await newShop(tarball()), url),
  async redis(url) {
    const shop = await anyShop()
    await using redis = await startRedis()
    await runMainJob(shop, url, redis.config)
    await redis.checkUsed()
  },
  jest: async (url) => runHostSuite(await anyShop(), url),
  pnpm: async (url) => tryShop(await installShop(await tarball(), "pnpm"), url),
  git: async (url) => tryShop(await newShop(gitUrl()), url),
}

async function main(): Promise<void> {
  const { positionals } = parseArgs({ allowPositionals: true })
  const known = Object.keys(CASES)
  const unknown = positionals.find((name) => !known.includes(name))
  if (unknown) throw new Error(`There is no case "${unknown}". Choose from: ${known.join(", ")}`)

  const postgres = await startPostgres(WITHOUT_SYNC)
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
