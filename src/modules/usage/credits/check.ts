import { lockSubjects } from "../database/locks"
import type { Sql } from "../database/sql"
import { rebuildDraws, stampWallets, walletsOf, withWrongDraws } from "./store"

/** The subjects whose stored draws differ from their results. A repair also ends every copy of their balances. */
export async function checkBalances(sql: Sql, subjects: string[], repair: boolean): Promise<string[]> {
  const wallets = await walletsOf(sql, subjects)
  if (wallets.size === 0) return []
  const wrong = await withWrongDraws(sql, [...wallets.values()])
  if (repair) {
    await sql.transaction(async (transaction) => {
      const { ids } = await lockSubjects(transaction, [...wallets.keys()])
      await rebuildDraws(transaction, wrong)
      await stampWallets(transaction, ids)
    })
  }
  return [...wallets].flatMap(([subject, id]) => (wrong.includes(id) ? subject : []))
}
