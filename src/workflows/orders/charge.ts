import type {
  CreatePaymentSessionDTO,
  InitiatePaymentInput,
  InitiatePaymentOutput,
  IPaymentModuleService,
  MedusaContainer,
  PaymentDTO,
  PaymentSessionDTO,
} from "@medusajs/framework/types"
import { Modules } from "@medusajs/framework/utils"
import { capturePaymentWorkflow } from "@medusajs/medusa/core-flows"
import { HOUR_MS } from "../../core/time"
import type { HeldOrder } from "../../modules/usage/orders/orders"
import { OrderError, textOf } from "./problems"

/** Stripe keeps an idempotency key for 24 hours. After that, the same request would be a second charge. */
const REPEATABLE_MS = 23 * HOUR_MS

type NewSession = CreatePaymentSessionDTO & { id: string; payment_collection_id: string }

/**
 * The three parts of `createPaymentSession`. That method picks a new session id each time and deletes the session
 * when no answer comes, so it cannot repeat a request: Stripe refuses a known key with another session id.
 */
type SessionParts = {
  createPaymentSessions(session: NewSession): Promise<PaymentSessionDTO>
  paymentProviderService_: {
    createSession(providerId: string, input: InitiatePaymentInput): Promise<InitiatePaymentOutput>
  }
  updatePaymentSessions(session: Partial<PaymentSessionDTO>): Promise<PaymentSessionDTO>
}
type Payments = IPaymentModuleService & SessionParts

export type ChargeOutcome = { outcome: "paid" | "pending" } | { outcome: "declined"; detail: string }

export async function within<Result>(timeoutMs: number, work: Promise<Result>): Promise<Result> {
  const { promise: late, reject } = Promise.withResolvers<never>()
  using _timer = setTimeout(
    reject,
    timeoutMs,
    new Error(`The payment provider gave no answer in ${timeoutMs} ms.`),
  )
  return await Promise.race([work, late])
}

async function findSession(payments: Payments, id: string): Promise<PaymentSessionDTO | undefined> {
  return (await payments.listPaymentSessions({ id }, { relations: ["payment", "payment.captures"] }))[0]
}

/** Sends the charge, or the very same request again. The session's id is the idempotency key. */
async function send(payments: Payments, session: PaymentSessionDTO, timeoutMs: number): Promise<void> {
  const { id, provider_id, amount, currency_code, context, data } = session
  const request = {
    amount,
    currency_code,
    data: { ...data, session_id: id },
    context: { ...context, idempotency_key: id },
  }
  const answer = await within(timeoutMs, payments.paymentProviderService_.createSession(provider_id, request))
  await payments.updatePaymentSessions({
    id,
    data: { ...data, ...answer.data },
    status: answer.status ?? "pending",
    metadata: { usage_answered: true },
  })
}

const isRefused = ({ status }: PaymentSessionDTO): boolean =>
  ["error", "canceled", "requires_more"].includes(status)

async function authorize(payments: Payments, id: string, timeoutMs: number): Promise<PaymentSessionDTO> {
  try {
    await within(timeoutMs, payments.authorizePaymentSession(id, {}))
  } catch (error) {
    // The module throws also when the provider has answered, with anything but an authorization.
    const session = await findSession(payments, id)
    if (!session || !(isRefused(session) || textOf(error).includes("was not authorized with the provider")))
      throw error
  }
  return (await findSession(payments, id))!
}

async function capture(container: MedusaContainer, payment: PaymentDTO, timeoutMs: number): Promise<void> {
  // A capture is stored before the provider is asked, so a crash leaves one that would block all others.
  if (!payment.captured_at && payment.captures?.length)
    await container.resolve(Modules.PAYMENT).deleteCaptures(payment.captures.map(({ id }) => id))
  // For a payment that is captured already, this only adds the order's transaction and emits Medusa's event.
  await within(timeoutMs, capturePaymentWorkflow(container).run({ input: { payment_id: payment.id } }))
}

async function refusalOf(payments: Payments, session: PaymentSessionDTO, timeoutMs: number): Promise<string> {
  if (session.status !== "requires_more") {
    const { message } = (session.data.last_payment_error ?? {}) as { message?: string }
    return message ?? "the provider gave no reason."
  }
  // Left open, the customer could still complete it after the next charge.
  await within(timeoutMs, payments.deletePaymentSession(session.id))
  return "the customer must confirm it."
}

/** Takes the order's open charge as far as it will go, from wherever an earlier run left it. */
export async function resumeCharge(
  container: MedusaContainer,
  { charge, currency, now }: HeldOrder,
  { context, timeoutMs }: { context: CreatePaymentSessionDTO["context"]; timeoutMs: number },
): Promise<ChargeOutcome> {
  const { sessionId, collectionId, providerId, paymentMethodId, amount, begunAt } = charge!
  const payments = container.resolve<Payments>(Modules.PAYMENT)
  try {
    let session = await findSession(payments, sessionId)
    if (!session?.metadata?.usage_answered && !session?.payment) {
      if (now - begunAt > REPEATABLE_MS)
        throw new OrderError("error", "It was sent too long ago to be repeated safely.")
      session ??= await payments.createPaymentSessions({
        id: sessionId,
        payment_collection_id: collectionId,
        provider_id: providerId,
        amount,
        currency_code: currency,
        context,
        metadata: { usage_answered: false },
        data: {
          payment_method: paymentMethodId,
          off_session: true,
          confirm: true,
          capture_method: "automatic",
        },
      })
      await send(payments, session, timeoutMs)
      session = await findSession(payments, sessionId)
    }
    if (!session!.payment && !isRefused(session!)) session = await authorize(payments, sessionId, timeoutMs)
    const { payment } = session!
    if (payment?.canceled_at) return { outcome: "declined", detail: "it was canceled." }
    if (payment) await capture(container, payment, timeoutMs)
    else if (isRefused(session!))
      return { outcome: "declined", detail: await refusalOf(payments, session!, timeoutMs) }
    return { outcome: payment ? "paid" : "pending" }
  } catch (error) {
    throw new OrderError(
      "payment_unknown",
      `It is not known whether the charge ${sessionId} went through, so no other is made. ${textOf(error)} If this stays, look it up with ${providerId}. Mark the order as paid if the money came, and otherwise retry it with chargeAgain.`,
    )
  }
}
