import { isDeepStrictEqual } from "node:util"
import { dismissOrderSchema, retryOrderSchema } from "../../../contracts/orders"
import type { OrderCause, OrderProblem, UsageOrder } from "../../../contracts/orders"
import { UsageError } from "../../../core/errors"
import { idOf } from "../../../core/events/key"
import { parse } from "../../../core/input"
import { formatMoney } from "../../../core/money"
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../../core/time"
import type { Context } from "../context"
import { databaseNow } from "../database/locks"
import type { Sql } from "../database/sql"
import { UsageEvents } from "../notices/events"
import type { Message } from "../notices/outbox"
import { listOrderProblem } from "./problems"
import { lockDueOrder, lockOrder, ordersById, saveOrder, toUsageOrder, wakeOrder } from "./store"
import type { Charge, OrderRow } from "./store"

/** How long a worker that has died keeps its order from the others. */
const LEASE_MS = 5 * MINUTE_MS
const LONGEST_BACKOFF_MS = 6 * HOUR_MS
const PAYMENT_CAUSES: OrderCause[] = ["no_payment_method", "declined", "payment_unknown", "other_payment"]

/** An order in one worker's hands, with the database's time when it was last changed. */
export type HeldOrder = OrderRow & { now: number }
type Hold = Pick<OrderRow, "id" | "lease">
type Change = Partial<OrderRow>

/** Whether a subject has a period that is about to close, one that runs or is to come, or neither. */
export type BillsToCome = (sql: Sql, subjectId: number, now: number) => Promise<"soon" | "later" | "none">

const rest = (dueAt: number | null): Change => ({ dueAt, leasedUntil: 0 })
const SOLVED: Change = { problem: null, failures: 0 }

/** The state of each order. The workflows do the work in Medusa's modules, and report each step here. */
export class Orders {
  constructor(
    private readonly context: Context,
    private readonly billsToCome: BillsToCome,
  ) {}

  /** The next order that has work to do, which is then this caller's. With `only`, that order or none. */
  async take(only?: string): Promise<HeldOrder | null> {
    for (;;) {
      const taken = await this.context.database.writes.transaction(async (sql) => {
        const now = await databaseNow(sql)
        const row = await lockDueOrder(sql, now, only)
        if (!row) return null
        const wait = row.status === "waiting" ? await this.reasonToWait(sql, row, now) : null
        const held = await this.write(
          sql,
          row,
          { lease: row.lease + 1, leasedUntil: now + LEASE_MS, ...wait },
          now,
        )
        return wait ? undefined : held
      })
      if (taken !== undefined) return taken
    }
  }

  private async reasonToWait(sql: Sql, row: OrderRow, now: number): Promise<Change | null> {
    const { amount, subjectId, currency } = row
    if (amount === 0) return { ...rest(null), ...SOLVED }
    const toCome = await this.billsToCome(sql, subjectId, now)
    // A base in advance is written just before the close of the period before it, and both belong in one order.
    if (toCome === "soon" && now < row.lastResultAt + HOUR_MS) return rest(now + MINUTE_MS)
    if (amount >= this.context.options.orders!.minimumAmount) return null
    if (amount > 0 || toCome !== "none") return { ...rest(now + DAY_MS), ...SOLVED }
    const reason = `You owe "${row.subject}" ${formatMoney(-amount, currency)} before tax, and no further bill will offset it. Refund it, and then dismiss this order.`
    return { ...rest(now + DAY_MS), problem: { cause: "refund_owed", reason } }
  }

  /** Fixes the order's results. If one has joined since `resultCount` were read, it is due again and this is null. */
  async seal(hold: Hold, resultCount: number): Promise<HeldOrder | null> {
    const sealed = await this.change(hold, (row, now) =>
      row.resultCount === resultCount ? { status: "placing", leasedUntil: now + LEASE_MS } : rest(now),
    )
    return sealed.status === "placing" ? sealed : null
  }

  placed(hold: Hold): Promise<HeldOrder> {
    const collects = this.context.options.orders?.collect !== undefined
    return this.change(hold, (_, now) => ({
      status: "unpaid",
      placedAt: now,
      collects,
      leasedUntil: now + LEASE_MS,
      ...SOLVED,
    }))
  }

  /** Must commit before the provider is called. Only a decline, or `chargeAgain`, makes room for another charge. */
  beginCharge(hold: Hold, charge: Omit<Charge, "sessionId" | "begunAt">): Promise<HeldOrder> {
    return this.change(hold, (row, now) => {
      if (row.charge) throw new UsageError("not_allowed", `Order ${row.id} already has an open charge.`)
      const attempt = row.attempt + 1
      const sessionId = idOf("payses", row.id, attempt)
      return { attempt, charge: { ...charge, sessionId, begunAt: now }, leasedUntil: now + LEASE_MS }
    })
  }

  declined(hold: Hold, detail: string): Promise<HeldOrder> {
    return this.change(hold, ({ declines }, now) => {
      const days = this.context.options.orders?.collect?.retryDays[declines]
      const chargeAt = days === undefined ? null : now + Math.round(days * DAY_MS)
      const next =
        chargeAt === null ? "No further charge is planned." : `It is charged again at ${iso(chargeAt)}.`
      const reason = `The payment was declined: ${detail} ${next} Ask the customer for another payment method, and then retry this order.`
      return {
        charge: null,
        declines: declines + 1,
        chargeAt,
        problem: { cause: "declined", reason },
        failures: 0,
        ...rest(chargeAt ?? now + DAY_MS),
      }
    })
  }

  /** It is tried again after a minute, and then after twice as long each time. */
  failed(hold: Hold, problem: OrderProblem): Promise<HeldOrder> {
    return this.change(hold, ({ failures }, now) => ({
      problem,
      failures: failures + 1,
      ...rest(now + Math.min(MINUTE_MS * 2 ** failures, LONGEST_BACKOFF_MS)),
    }))
  }

  /** Nothing is to be done but to look again whether it has been paid, in case that event is lost. */
  stillUnpaid(hold: Hold): Promise<HeldOrder> {
    return this.change(hold, ({ charge, chargeAt, problem }, now) => {
      if (charge) return { ...rest(now + HOUR_MS), ...SOLVED }
      const dueAt = Math.min(now + DAY_MS, chargeAt !== null && chargeAt > now ? chargeAt : Infinity)
      return { ...rest(dueAt), ...(problem?.cause !== "declined" && SOLVED) }
    })
  }

  finish(hold: Hold, status: "paid" | "canceled"): Promise<HeldOrder> {
    return this.change(hold, (_, now) => ({
      status,
      paidAt: status === "paid" ? now : null,
      ...rest(null),
      ...SOLVED,
    }))
  }

  async get(orderId: string): Promise<UsageOrder> {
    return (await ordersById(this.context.database.reads, [orderId])).get(orderId)!
  }

  /** Those of these Medusa orders that were not made from results. */
  async madeByOthers(orderIds: string[]): Promise<string[]> {
    const own = await ordersById(this.context.database.writes, orderIds)
    return orderIds.filter((id) => !own.has(id))
  }

  wake(orderId: string): Promise<boolean> {
    return wakeOrder(this.context.database.writes, orderId)
  }

  async retry(input: unknown): Promise<UsageOrder> {
    const { orderId, chargeAgain } = parse(retryOrderSchema, input)
    const retried = await this.update(orderId, ({ status, problem, leasedUntil }, now) => {
      if (!["waiting", "placing", "unpaid"].includes(status))
        throw new UsageError("not_allowed", `Order ${orderId} is ${status}, so there is nothing to retry.`)
      if (chargeAgain && (problem?.cause !== "payment_unknown" || leasedUntil > now))
        throw new UsageError(
          "not_allowed",
          "chargeAgain: is only for a charge whose outcome is unknown, while no worker is repeating it",
        )
      return { dueAt: now, chargeAt: now, ...(chargeAgain && { charge: null }) }
    })
    return toUsageOrder(retried)
  }

  async dismiss(input: unknown): Promise<UsageOrder> {
    const { orderId } = parse(dismissOrderSchema, input)
    const dismissed = await this.update(orderId, ({ status, lease }) => {
      if (status !== "waiting" && status !== "dismissed")
        throw new UsageError(
          "not_allowed",
          `Order ${orderId} is ${status}. Only a waiting order can be dismissed: cancel this one in Medusa.`,
        )
      return { status: "dismissed", lease: lease + 1, ...rest(null), ...SOLVED }
    })
    return toUsageOrder(dismissed)
  }

  private change({ id, lease }: Hold, how: (row: OrderRow, now: number) => Change): Promise<HeldOrder> {
    return this.update(id, (row, now) => {
      if (row.lease !== lease) throw new UsageError("not_allowed", `Order ${id} is no longer this worker's.`)
      return how(row, now)
    })
  }

  private async update(id: string, how: (row: OrderRow, now: number) => Change): Promise<HeldOrder> {
    const { database, outbox } = this.context
    const { changed, messages } = await database.writes.transaction(async (sql) => {
      const row = await lockOrder(sql, id)
      if (!row) throw new UsageError("not_found", `No order of usage has the id ${id}.`)
      const now = await databaseNow(sql)
      const changed = await this.write(sql, row, how(row, now), now)
      const messages = messagesOf(row, changed)
      await outbox.add(sql, messages)
      return { changed, messages }
    })
    if (messages.length > 0) await outbox.deliver()
    return changed
  }

  private async write(sql: Sql, row: OrderRow, change: Change, now: number): Promise<HeldOrder> {
    const changed = { ...row, ...change, now }
    await saveOrder(sql, changed)
    if (!isDeepStrictEqual(row.problem, changed.problem)) await listOrderProblem(sql, row, changed.problem)
    return changed
  }
}

function messagesOf(before: OrderRow, after: OrderRow): Message[] {
  const { id, subject, status, problem, declines, nextChargeAt } = toUsageOrder(after)
  if (status !== before.status && status === "unpaid")
    return [{ name: UsageEvents.ORDER_PLACED, data: { id, subject } }]
  if (status !== before.status && status === "paid")
    return [{ name: UsageEvents.ORDER_PAID, data: { id, subject } }]
  const isNews = declines > before.declines || problem?.cause !== before.problem?.cause
  return problem && isNews && PAYMENT_CAUSES.includes(problem.cause)
    ? [{ name: UsageEvents.PAYMENT_FAILED, data: { id, subject, ...problem, declines, nextChargeAt } }]
    : []
}
