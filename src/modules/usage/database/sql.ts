/** The host's Postgres: a pooled connection, or the caller's open transaction. */
export interface Sql {
  /** The ids of subjects that this transaction has locked and that have no cutoffs, to spare finding them again. */
  lockedSubjects?: Map<string, number>
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>
  /** Inside a transaction this joins it. */
  transaction<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>
}

export type Transactions = Pick<Sql, "transaction">
