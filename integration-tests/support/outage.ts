import { Client } from "pg"
import { onTestFinished } from "vitest"
import { startModule } from "../harness/module"
import { query } from "../harness/postgres"
import type { UsagePluginOptions } from "../../src/modules/usage/options"
import { startProxy } from "./proxy"

export function eventsOf(subject: string, count: number) {
  return Array.from({ length: count }, () => ({ meter: "calls", subject, quantity: 1 }))
}

/** Read past the module, whose own reads would flush. */
export async function rowsOf(databaseUrl: string, subject: string): Promise<number> {
  const text = "select count(*)::int as rows from usage_log where subject_id = usage_subject_id($1)"
  return (await query(databaseUrl, text, [subject]))[0].rows
}

/** A module that reaches its database through a proxy, until the end of the test. */
export async function startBehindProxy(databaseUrl: string, options: UsagePluginOptions = {}) {
  const proxy = await startProxy(databaseUrl)
  const module = await startModule(proxy.url, options)
  onTestFinished(async () => {
    proxy.restore()
    await module.usage.__hooks.onApplicationShutdown()
    await proxy.close()
    await module.stop()
  })
  return { ...module, proxy }
}

/** Keeps the locks that `statement` takes until the function that it returns is called. */
export async function holdLock(databaseUrl: string, statement: string): Promise<() => Promise<void>> {
  const client = new Client(databaseUrl)
  await client.connect()
  await client.query(`begin; ${statement}`)
  onTestFinished(() => client.end())
  return async () => void (await client.query("rollback"))
}
