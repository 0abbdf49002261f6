import { once } from "node:events"
import http from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"
import { LOOPBACK } from "../harness/free-port"

type Status = "captured" | "authorized" | "pending" | "error" | "requires_more"
export type Charge = {
  id: string
  customer: string
  card: string
  amount: number
  status: Status
  request?: string
}

const STATUSES: Record<string, Status> = {
  declined: "error",
  two_step: "authorized",
  slow: "pending",
  confirm: "requires_more",
}
const INTENT_STATUSES = {
  captured: "succeeded",
  authorized: "requires_capture",
  pending: "processing",
  error: "requires_payment_method",
  requires_more: "requires_action",
}

function intentOf({ id, status, amount, card }: Charge) {
  const error = status === "error" ? { message: "Your card was declined." } : null
  const method = { id: card, type: "card" }
  return { id, amount, status: INTENT_STATUSES[status], last_payment_error: error, payment_method: method }
}

/**
 * Keeps the money for the test's payment provider, and under /v1 stands in for the part of Stripe's API that Medusa
 * calls. A card's name says what it does. While the bank is `unwell`, "hangs" takes no money and never answers, and
 * "silent" takes it and never answers.
 */
export async function startBank() {
  const bank = {
    url: "",
    unwell: true,
    cards: new Map<string, string[]>(),
    /** By idempotency key. */
    charges: new Map<string, Charge>(),
    taken: (customer: string) =>
      [...bank.charges.values()]
        .filter((one) => one.customer === customer && one.status === "captured")
        .map(({ amount }) => amount),
    close: () => server.close().closeAllConnections(),
  }
  const byId = new Map<string, Charge>()
  const cardsOf = (customer: string) => bank.cards.get(customer) ?? ["good"]

  function charge(key: string, given: Omit<Charge, "id" | "status">): Charge | undefined {
    if (bank.unwell && given.card === "hangs") return undefined
    if (!bank.charges.has(key)) {
      const made = { ...given, id: `pi_${byId.size}`, status: STATUSES[given.card] ?? "captured" }
      bank.charges.set(key, made)
      byId.set(made.id, made)
    }
    return bank.unwell && given.card === "silent" ? undefined : bank.charges.get(key)
  }

  function own(path: string, { key, id, ...given }): unknown {
    if (path === "/charge") return charge(key, given as Charge)
    if (path === "/cards") return cardsOf(id)
    if (path === "/capture") byId.get(id)!.status = "captured"
    return byId.get(id)
  }

  function stripe(path: string, key: string, request: string): [number, unknown] {
    const fields = new URLSearchParams(request)
    const [, , resource, id] = path.split("/")
    // The customer's id is Medusa's, which it sends as the key.
    if (resource === "customers") return [200, id ? { data: cardsOf(id).map((id) => ({ id })) } : { id: key }]
    if (id) return [200, intentOf(byId.get(id)!)]
    if (fields.get("confirm") !== "true" || fields.get("off_session") !== "true")
      return [
        400,
        { error: { type: "invalid_request_error", message: "This is no charge of a saved card." } },
      ]
    // As Stripe does, it refuses a key that comes again with other parameters.
    if ((bank.charges.get(key)?.request ?? request) !== request)
      return [
        400,
        { error: { type: "idempotency_error", message: "The key was used with other parameters." } },
      ]
    const [customer, card] = [fields.get("customer")!, fields.get("payment_method")!]
    const made = charge(key, { customer, card, amount: Number(fields.get("amount")), request })
    if (made?.status !== "error") return [200, made && intentOf(made)]
    return [402, { error: { type: "card_error", code: "card_declined", payment_intent: intentOf(made) } }]
  }

  const server = http.createServer(async (req, res) => {
    const [path] = req.url!.split("?")
    const body = await text(req)
    const [status, answer] = path.startsWith("/v1/")
      ? stripe(path, String(req.headers["idempotency-key"]), body)
      : [200, own(path, JSON.parse(body))]
    if (answer) res.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(answer))
  })
  await once(server.listen(0, LOOPBACK), "listening")
  bank.url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`
  return bank
}

export type Bank = Awaited<ReturnType<typeof startBank>>
