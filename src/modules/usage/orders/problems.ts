import type { OrderProblem } from "../../../contracts/orders"
import type { Sql } from "../database/sql"
import { removeProblem, reportProblems } from "../notices/problems"

/** Lists an order's problem in place of its earlier one, or with null takes it off the list. */
export async function listOrderProblem(
  transaction: Sql,
  { id: orderId, subject }: { id: string; subject: string | null },
  problem: OrderProblem | null,
): Promise<void> {
  const fingerprint = `order:${orderId}`
  await removeProblem(transaction, fingerprint)
  if (!problem) return
  const { cause, reason } = problem
  await reportProblems(transaction, [
    { fingerprint, kind: "order", meter: "", subject, reason, event: { orderId, cause } },
  ])
}
