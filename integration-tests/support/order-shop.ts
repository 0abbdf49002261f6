import path from "node:path"
import type { Host, StartOptions } from "../harness/host"
import { ROOT } from "../harness/paths"
import type { Bank } from "./bank"

export const ORDER_FIXTURES = path.join(ROOT, "integration-tests/host-tests/fixtures/orders")
export const TEST_PAY = "pp_test_bank"
export const STRIPE = "pp_stripe_stripe"
export const JANUARY = { startsAt: "2026-01-01T00:00:00.000Z", endsAt: "2026-02-01T00:00:00.000Z" }

/** A shop that charges through `bank`. It is a server, so no job runs unless it is asked for. */
export function orderShop(bank: Bank, options: Record<string, unknown> = {}): StartOptions {
  const stripe = { url: bank.url, apiKey: "sk_test_stand_in", webhookSecret: "unused" }
  const providers = [
    { resolve: "./src/modules/test-pay", id: "bank", options: { url: bank.url } },
    { resolve: "./src/modules/stripe-stand-in", id: "stripe", options: stripe },
  ]
  return {
    workerMode: "server",
    config: { modules: [{ resolve: "@medusajs/medusa/payment", options: { providers } }] },
    options: {
      meters: { api: { unit: "calls" } },
      billing: { currency: "eur", closeDelayMs: 0, rates: [{ meter: "api", unitAmount: 1 }] },
      orders: { collect: { providerId: TEST_PAY } },
      ...options,
    },
  }
}

/** Sends a request that must succeed, such as "POST /admin/regions", and gives its body. */
export async function call(host: Host, route: string, body?: unknown, headers?: Record<string, string>) {
  const [method, url] = route.split(" ")
  const answer = await host.request(method, url, body ?? (method === "POST" ? {} : undefined), headers)
  if (answer.status >= 300)
    throw new Error(`${route} answered ${answer.status}: ${JSON.stringify(answer.body)}`)
  return answer.body
}

export function addTaxRate(host: Host, country: string, rate: number) {
  return call(host, "POST /admin/tax-regions", {
    country_code: country,
    provider_id: "tp_system",
    default_tax_rate: { name: "VAT", code: "vat", rate },
  })
}

/** Germany, in euros, with 19% of tax. It gives the region's id. */
export async function openInGermany(host: Host): Promise<string> {
  await addTaxRate(host, "de", 19)
  const region = { name: "Germany", currency_code: "eur", countries: ["de"], payment_providers: [TEST_PAY] }
  return (await call(host, "POST /admin/regions", region)).region.id
}

/** Closes a January with `quantity` calls at one cent each, and gives the id of its order. */
export async function billJanuary(host: Host, subject: string, quantity: number): Promise<string> {
  const event = { meter: "api", subject, quantity, occurredAt: JANUARY.startsAt }
  await call(host, "POST /admin/usage/events?wait=true", event)
  const { result } = await call(host, "POST /admin/usage/periods/close", { subject, ...JANUARY })
  return (await call(host, `GET /admin/usage/results/${result.id}`)).invoiceId
}
