import type { OrderProblem } from "../../../contracts/orders"
import { MINUTE_MS } from "../../../core/time"
import type { Context } from "../context"
import { listOrderProblem } from "./problems"

const RETRY_MS = 15 * MINUTE_MS

/** What one item of an order grants, for all its units. */
export type BoughtCredit = {
  itemId: string
  subject: string
  amount: number
  currency: string
  days?: number
}

/** What is remembered of the Medusa orders in which credits are bought. */
export class Purchases {
  constructor(private readonly context: Context) {}

  async creditsOf(orderId: string): Promise<BoughtCredit[] | null> {
    const [row] = await this.context.database.writes.query<{ credits: BoughtCredit[] | null }>(
      "select credits from usage_purchase where order_id = $1",
      [orderId],
    )
    return row?.credits ?? null
  }

  /** Those of these orders that have been seen to buy credits. */
  async known(orderIds: string[]): Promise<string[]> {
    const rows = await this.context.database.writes.query<{ id: string }>(
      "select order_id as id from usage_purchase where order_id = any ($1)",
      [orderIds],
    )
    return rows.map(({ id }) => id)
  }

  /** The first list stands, and is returned. */
  async keep(orderId: string, credits: BoughtCredit[]): Promise<BoughtCredit[]> {
    const [row] = await this.context.database.writes.query<{ credits: BoughtCredit[] }>(
      `insert into usage_purchase as p (order_id, credits) values ($1, $2)
       on conflict (order_id) do update set credits = coalesce(p.credits, excluded.credits) returning credits`,
      [orderId, JSON.stringify(credits)],
    )
    return row.credits
  }

  failed(orderId: string, problem: OrderProblem): Promise<void> {
    return this.context.database.writes.transaction(async (sql) => {
      await sql.query(
        `insert into usage_purchase (order_id, retry_ms) values ($1, usage_now() + $2)
         on conflict (order_id) do update set retry_ms = excluded.retry_ms`,
        [orderId, RETRY_MS],
      )
      await listOrderProblem(sql, { id: orderId, subject: null }, problem)
    })
  }

  succeeded(orderId: string): Promise<void> {
    return this.context.database.writes.transaction(async (sql) => {
      const solved = await sql.query(
        "update usage_purchase set retry_ms = null where order_id = $1 and retry_ms is not null returning 1",
        [orderId],
      )
      if (solved.length > 0) await listOrderProblem(sql, { id: orderId, subject: null }, null)
    })
  }

  async dueForRetry(): Promise<string[]> {
    const rows = await this.context.database.writes.query<{ id: string }>(
      "select order_id as id from usage_purchase where retry_ms <= usage_now() order by retry_ms limit 1000",
    )
    return rows.map(({ id }) => id)
  }

  async position(feed: string): Promise<string | number | null> {
    const [row] = await this.context.database.writes.query<{ position: string | number }>(
      "select position from usage_purchase_cursor where feed = $1",
      [feed],
    )
    return row?.position ?? null
  }

  async advance(feed: string, position: string | number): Promise<void> {
    await this.context.database.writes.query(
      "insert into usage_purchase_cursor values ($1, $2) on conflict (feed) do update set position = excluded.position",
      [feed, JSON.stringify(position)],
    )
  }
}
