import type {
  AuthenticatedMedusaRequest,
  MedusaNextFunction,
  MedusaRequest,
  MedusaResponse,
} from "@medusajs/framework/http"
import type { JsonObject } from "../core/json"
import type { QuotaDecision, QuotaState } from "../contracts/quotas"
import { usageService } from "../workflows/service-step"
import { RETRY_AFTER_SECONDS } from "./errors"

type FromRequest<Request, Value> = (req: Request) => Value | Promise<Value>

export type ConsumeQuotaOptions<Request = AuthenticatedMedusaRequest> = {
  meter: string
  /** A request without a subject is answered with 401. */
  subject: FromRequest<Request, string | null | undefined>
  /** Default 1. */
  quantity?: number | FromRequest<Request, number>
  properties?: JsonObject | FromRequest<Request, JsonObject | undefined>
  /** A repeated key is allowed free of charge, so never return one that the customer chooses. */
  idempotencyKey?: FromRequest<Request, string | undefined>
}

export type QuotaMiddleware = (
  req: MedusaRequest,
  res: MedusaResponse,
  next: MedusaNextFunction,
) => Promise<void>

const secondsUntil = (instant: string): number =>
  Math.max(1, Math.ceil((Date.parse(instant) - Date.now()) / 1000))

/** A structured header's integers have at most 15 digits. */
const headerInteger = (value: number): number => Math.min(value, 10 ** 15 - 1)

/** The IETF draft's two headers name every quota. Many clients still read the three of its early versions. */
function setRateLimitHeaders(
  res: MedusaResponse,
  { limit, remaining, resetsAt, quotas }: QuotaDecision,
): void {
  if (limit === null || resetsAt === null) return
  quotas.forEach((quota, index) => {
    const isFirst = quotas.findIndex(({ per }) => per === quota.per) === index
    const name = `"${quota.per}${isFirst ? "" : `-${index + 1}`}"`
    const seconds = Math.ceil((Date.parse(quota.resetsAt) - Date.parse(quota.from)) / 1000)
    res.append("RateLimit-Policy", `${name};q=${headerInteger(quota.limit)};w=${seconds}`)
    res.append("RateLimit", `${name};r=${headerInteger(quota.remaining)};t=${secondsUntil(quota.resetsAt)}`)
  })
  res.set({
    "RateLimit-Limit": String(limit),
    "RateLimit-Remaining": String(remaining),
    "RateLimit-Reset": String(secondsUntil(resetsAt)),
  })
}

/** The call fits again only when the last of the quotas in its way has reset. */
function secondsUntilRoom(quotas: QuotaState[], quantity: number): number {
  const inTheWay = quotas.filter((quota) => quota.mode === "hard" && quota.remaining < quantity)
  return Math.max(RETRY_AFTER_SECONDS, ...inTheWay.map((quota) => secondsUntil(quota.resetsAt)))
}

function refuse(res: MedusaResponse, decision: QuotaDecision, quantity: number): void {
  if (decision.reason === "key_reused") {
    res
      .status(409)
      .json({ type: "key_reused", message: "This idempotency key was used for another request." })
  } else if (decision.reason === "no_plan") {
    res.status(403).json({ type: "no_plan", message: "This needs a subscription." })
  } else if (decision.reason === "unpriced") {
    res.status(403).json({ type: "unpriced", message: "The plan has no price for this." })
  } else if (decision.reason === "insufficient_credit") {
    const message = "There is not enough credit for this."
    res.status(402).json({ type: "insufficient_credit", message, ...decision.balance })
  } else if (decision.reason === "spend_limit") {
    res
      .status(402)
      .json({ type: "spend_limit", message: "This would pass the spend limit.", ...decision.spendLimit })
  } else if (decision.reason === "unavailable") {
    res.set("Retry-After", String(RETRY_AFTER_SECONDS))
    res.status(503).json({ type: "unavailable", message: "The quota cannot be checked. Try again shortly." })
  } else {
    const { limit, remaining, resetsAt } = decision
    res.set("Retry-After", String(secondsUntilRoom(decision.quotas, quantity)))
    res
      .status(429)
      .json({ type: "limit_reached", message: "The quota is used up.", limit, remaining, resetsAt })
  }
}

/** Consumes a quota before a host's route runs, and leaves the decision in `res.locals.quota`. */
export function consumeQuota<Request extends MedusaRequest = AuthenticatedMedusaRequest>(
  options: ConsumeQuotaOptions<Request>,
): QuotaMiddleware {
  return async (req, res, next) => {
    const valueOf = async <Value>(option: Value | FromRequest<Request, Value>): Promise<Value> =>
      typeof option === "function" ? (option as FromRequest<Request, Value>)(req as Request) : option

    try {
      const subject = await valueOf(options.subject)
      if (!subject) {
        res.status(401).json({ message: "Unauthorized" })
        return
      }
      const quantity = await valueOf(options.quantity ?? 1)
      const decision = await usageService(req.scope).consume({
        meter: options.meter,
        subject,
        quantity,
        properties: await valueOf(options.properties),
        idempotencyKey: await valueOf(options.idempotencyKey),
      })
      res.locals.quota = decision
      setRateLimitHeaders(res, decision)
      if (decision.allowed) next()
      else refuse(res, decision, quantity)
    } catch (error) {
      next(error)
    }
  }
}
