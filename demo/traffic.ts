import { createHash } from "node:crypto"
import type { UsageEventInput } from "../src/core/events/event"
import { DAY_MS, HOUR_MS, iso, type Window } from "../src/core/time"

export type Customer = { id: string; company: string; plan: "starter" | "growth" | null; size: number }

export const CUSTOMERS: Customer[] = [
  { id: "cus_atlas", company: "Atlas Freight", plan: "growth", size: 10 },
  { id: "cus_birch", company: "Birch Labs", plan: "growth", size: 6 },
  { id: "cus_cobalt", company: "Cobalt Studio", plan: "growth", size: 4 },
  { id: "cus_delta", company: "Delta Tickets", plan: "starter", size: 2.5 },
  { id: "cus_ember", company: "Ember Coffee", plan: "starter", size: 0.4 },
  // Nobody gave this one a plan, so its usage falls in no period.
  { id: "cus_fjord", company: "Fjord Travel", plan: null, size: 1 },
]

/** Between 0 and 1, and the same on every run. */
function noise(...parts: unknown[]): number {
  return createHash("sha256").update(parts.join()).digest().readUInt32BE() / 2 ** 32
}

/** Busier by day than by night, and on weekdays than at weekends. */
function load({ id, size }: Customer, hour: number): number {
  const date = new Date(hour)
  const daylight = 1 - 0.6 * Math.cos(((date.getUTCHours() - 2) / 24) * 2 * Math.PI)
  const weekday = date.getUTCDay() % 6 === 0 ? 0.55 : 1
  const mood = 0.6 + 0.6 * noise(id, Math.floor(hour / DAY_MS)) + 0.2 * noise(id, hour)
  return size * daylight * weekday * mood
}

function eventsOfHour(customer: Customer, hour: number): UsageEventInput[] {
  const events: UsageEventInput[] = []
  const add = (meter: string, quantity: number, properties?: Record<string, string>) => {
    events.push({
      meter,
      subject: customer.id,
      quantity: Math.ceil(quantity),
      occurredAt: iso(hour + Math.floor(noise(customer.id, meter, hour) * HOUR_MS)),
      idempotencyKey: `${meter}-${iso(hour).slice(0, 13)}`,
      properties,
    })
  }
  const pick = (name: string, values: string[]) =>
    values[Math.floor(noise(customer.id, name, hour) ** 1.5 * values.length)]
  const busy = load(customer, hour)
  const hourOfDay = new Date(hour).getUTCHours()

  add("api_requests", 60 * busy, { region: pick("region", ["eu-west", "us-east", "ap-south"]) })
  if (hourOfDay % 2 === 0)
    add("tokens", 11_000 * busy, { model: pick("model", ["small", "medium", "large"]) })
  if (hourOfDay % 4 === 0) add("sms", 2 * busy, { country: pick("country", ["DE", "PL", "US"]) })
  if (hourOfDay === 0) add("storage", customer.size * (30 + 8 * noise(customer.id, "storage", hour)))
  if (hourOfDay % 3 === 0 && customer.plan) {
    const user = Math.floor(noise(customer.id, "user", hour) * customer.size * 2)
    add("active_users", 1, { user: `${customer.id.slice(4)}-${user + 1}` })
  }
  return events
}

/** Every customer's usage in `window`, which starts on an hour. */
export function traffic({ from, to }: Window): UsageEventInput[] {
  const hours = Array.from({ length: Math.ceil((to - from) / HOUR_MS) }, (_, index) => from + index * HOUR_MS)
  return hours
    .flatMap((hour) => CUSTOMERS.flatMap((customer) => eventsOfHour(customer, hour)))
    .filter((event) => Date.parse(event.occurredAt as string) < to)
}
