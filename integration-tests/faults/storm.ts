import fs from "node:fs"
import { createApp } from "../harness/host"
import { query, startPrivateCluster } from "../harness/postgres"
import { journalFiles, OTHER_DATABASE } from "../support/journal"
import { PGBOUNCER, startPgBouncer } from "../support/pgbouncer"
import { startProxy } from "../support/proxy"
import { until } from "../support/until"
import { Clients, FROM, METER, POISON } from "./clients"
import { type Fault, KILLS, QUICK_FAULTS, type Scene, SLOW_FAULTS } from "./faults"
import { fillCompileCache, Member, PATIENCE_MS, skewClocks } from "./fleet"
import { Random } from "./random"
import { type MoneyVerdict, Spenders } from "./spenders"
import { POOL_SIZE, SURROUNDINGS } from "./surroundings"
import { compare, type Verdict } from "./verdict"

const KILLS_PER_QUICK_FAULT = 4
const KILLS_PER_SLOW_ROUND = 100
const KILLS_PER_SURROUNDING = 10
/** On Linux this is tmpfs, which the plugin must not trust. */
const IN_MEMORY = "/dev/shm/medusa-usage-container-"

export type Plan = {
  seed: number
  kills: number
  events: number
  /** Gives every process a journal folder that nobody reads after it. */
  withoutJournal?: boolean
  /** Injects only the faults of these names, each `kills` times. */
  only?: string[]
  log?: (line: string) => void
}

export type Report = Verdict &
  MoneyVerdict & {
    acknowledged: number
    retries: number
    /** Answers that were neither an acknowledgement nor a 503 with Retry-After. */
    unexpected: string[]
    injected: Record<string, number>
    throughPgBouncer: boolean
  }

type Stage = Omit<Scene, "victim" | "random">

/** Three Medusa processes under load, broken as the seed says. The timing is the machine's own. */
export async function runStorm(plan: Plan): Promise<Report> {
  const cleanups: (() => Promise<unknown>)[] = []
  const closing = <Part extends { close(): Promise<void> }>(part: Part): Part => {
    cleanups.unshift(() => part.close())
    return part
  }
  try {
    const cluster = closing(await startPrivateCluster())
    const app = closing(await createApp({ postgresUrl: cluster.url }))
    await query(app.databaseUrl, `alter table usage_log add check (source <> '${POISON}')`)
    const pooler = PGBOUNCER ? closing(await startPgBouncer(app.databaseUrl, POOL_SIZE)) : null
    if (plan.kills >= KILLS_PER_SLOW_ROUND) await fillCompileCache(app)

    skewClocks(app, 0)
    const containerFolder = fs.mkdtempSync(IN_MEMORY)
    cleanups.unshift(() => fs.promises.rm(containerFolder, { recursive: true, force: true }))

    const members: Member[] = []
    for (const url of [app.databaseUrl, app.databaseUrl, pooler?.url ?? app.databaseUrl]) {
      const workerMode = members.length === 0 ? "shared" : "server"
      const proxy = closing(await startProxy(url))
      const setup = { workerMode, withoutJournal: plan.withoutJournal ?? false } as const
      members.push(new Member(app, proxy, setup, members.length === 1 ? containerFolder : undefined))
    }
    const hosts = () => members.flatMap(({ host }) => host ?? [])
    const clients = new Clients(plan.seed, hosts)
    const spenders = new Spenders(plan.seed, hosts)
    cleanups.unshift(() =>
      Promise.all([
        clients.stop("aborted"),
        spenders.stop("aborted"),
        ...members.map((member) => member.retire()),
      ]),
    )

    const stage = { app, cluster, pooler, clients, members }
    const work = async (): Promise<Report> => {
      const injected = await injectFaults(plan, stage)
      await spenders.stop("finishing")
      const verdict = { ...(await settle(stage)), ...(await spenders.verdict(app.databaseUrl)) }
      const { acknowledged, retries, unexpected } = clients
      return { ...verdict, acknowledged, retries, unexpected, injected, throughPgBouncer: pooler !== null }
    }
    return (await Promise.race([work(), ...members.map((member) => member.supervised)]))!
  } finally {
    for (const cleanup of cleanups) await cleanup()
  }
}

function faultNamed(name: string): [string, Fault] {
  const all: Record<string, Fault> = { ...KILLS, ...QUICK_FAULTS, ...SURROUNDINGS, ...SLOW_FAULTS }
  if (!Object.hasOwn(all, name)) throw new Error(`"${name}" is none of: ${Object.keys(all).join(", ")}`)
  return [name, all[name]]
}

function schedule({ kills, only }: Plan, random: Random): [string, Fault][] {
  if (only) return random.shuffled(Array(kills).fill(only.map(faultNamed)).flat())
  const draw = (faults: Record<string, Fault>, count: number): [string, Fault][] => {
    const deck = random.shuffled(Object.entries(faults))
    return Array.from({ length: count }, (_, index) => deck[index % deck.length])
  }
  return random.shuffled([
    ...draw(KILLS, kills),
    ...draw(QUICK_FAULTS, Math.ceil(kills / KILLS_PER_QUICK_FAULT)),
    ...draw(SURROUNDINGS, Math.floor(kills / KILLS_PER_SURROUNDING)),
    ...draw(SLOW_FAULTS, Math.floor(kills / KILLS_PER_SLOW_ROUND) * Object.keys(SLOW_FAULTS).length),
  ])
}

async function injectFaults(plan: Plan, stage: Stage): Promise<Report["injected"]> {
  const { clients } = stage
  const random = new Random(`${plan.seed}/faults`)
  const faults = schedule(plan, random)
  const burst = Math.ceil(plan.events / faults.length)
  const listening = (): Member[] => stage.members.filter(({ host }) => host)
  const injected: Report["injected"] = {}
  for (const [index, [name, fault]] of faults.entries()) {
    await until("two processes listen", () => listening().length >= 2, PATIENCE_MS)
    const moment = clients.acknowledged + burst * (0.1 + 0.7 * random.fraction())
    clients.allow(burst)
    await until("the burst is under way", () => clients.acknowledged >= moment, PATIENCE_MS)
    const hit = await fault({ ...stage, victim: random.pick(listening()), random })
    const outcome = hit === false ? `${name} (moment missed)` : name
    injected[outcome] = (injected[outcome] ?? 0) + 1
    plan.log?.(`${index + 1}/${faults.length} ${outcome}; ${clients.acknowledged} events acknowledged`)
  }
  return injected
}

/** Nothing is flushed by hand: the processes that live must empty their buffers and the journal by themselves. */
async function settle({ app, members, clients }: Stage): Promise<Verdict> {
  await clients.stop("finishing")
  const hosts = (): NonNullable<Member["host"]>[] => members.flatMap(({ host }) => host ?? [])
  const isIdle = async (): Promise<boolean> => {
    const files = members.flatMap(({ ownFolder }) => journalFiles(ownFolder ?? app.journalDir))
    if (files.some((file) => !file.startsWith(OTHER_DATABASE))) return false
    const statuses = await Promise.all(hosts().map((host) => host.request("GET", "/admin/usage")))
    return statuses.length > 0 && statuses.every(({ body }) => body.buffer?.events === 0)
  }
  await until("the journal and the buffers are empty", isIdle, PATIENCE_MS)

  const [from, to] = [FROM, Date.now() + 1].map((instant) => new Date(instant).toISOString())
  const { body } = await hosts()[0].request(
    "GET",
    `/admin/usage/aggregate?meter=${METER}&from=${from}&to=${to}`,
  )
  return compare(app.databaseUrl, clients, body.total)
}
